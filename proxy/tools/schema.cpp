#include "proxy/tools/schema.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include <boost/url/pct_string_view.hpp>

#include "base/text.h"

namespace mcpd::tools {
namespace {

constexpr size_t max_layers = 16;
constexpr size_t max_reference = 512;
constexpr std::string_view json_types[] = {"string", "integer", "number", "boolean",
                                           "array",  "object",  "null"};

}  // namespace

Schema::Schema(const json::value& document, const json::value& place) : document_(&document) {
  add(place);
}

void Schema::add(const json::value& place) {
  const json::object* layer = place.if_object();
  if (!layer || layers_.size() == max_layers || std::ranges::contains(layers_, layer)) return;
  layers_.push_back(layer);
  if (const json::value* target = follow(JsonView(place)["$ref"].text())) add(*target);
  for (const auto& part : JsonView(place)["allOf"].array() | std::views::take(max_layers)) {
    add(part);
  }
}

// Only within the document: nothing is ever fetched.
const json::value* Schema::follow(std::string_view reference) const {
  if (!reference.starts_with('#') || reference.size() > max_reference) return nullptr;
  reference.remove_prefix(1);
  const auto encoded = boost::urls::make_pct_string_view(reference);
  boost::system::error_code error;
  return document_->find_pointer(encoded ? encoded->decode() : std::string(reference), error);
}

const json::value* Schema::find(std::string_view keyword) const {
  for (const json::object* layer : layers_) {
    if (const json::value* value = layer->if_contains(keyword)) return value;
  }
  return nullptr;
}

JsonView Schema::operator[](std::string_view keyword) const {
  const json::value* value = find(keyword);
  return value ? JsonView(*value) : JsonView();
}

std::vector<std::string_view> Schema::types() const {
  std::vector<std::string_view> found;
  const auto note = [&](std::string_view name) {
    for (const std::string_view type : json_types) {
      if (equal_ignoring_case(name, type) && !std::ranges::contains(found, type)) {
        found.push_back(type);
      }
    }
  };
  const JsonView type = (*this)["type"];
  note(type.text());
  for (const auto& each : type.array() | std::views::take(std::size(json_types))) {
    note(JsonView(each).text());
  }
  if (!found.empty() && (*this)["nullable"].boolean()) note("null");
  return found;
}

const json::array& Schema::alternatives() const {
  const json::array& any = (*this)["anyOf"].array();
  return any.empty() ? (*this)["oneOf"].array() : any;
}

const json::value* Schema::property(std::string_view name) const {
  for (const json::object* layer : layers_) {
    if (const auto* found = JsonView(*layer)["properties"].object().if_contains(name)) return found;
  }
  return nullptr;
}

std::set<std::string_view> Schema::required() const {
  std::set<std::string_view> names;
  for (const json::object* layer : layers_) {
    for (const json::value& name : JsonView(*layer)["required"].array()) {
      if (name.is_string()) names.insert(name.get_string());
    }
  }
  return names;
}

std::string_view type_of(const json::value& value) {
  switch (value.kind()) {
    case json::kind::null:
      return "null";
    case json::kind::bool_:
      return "boolean";
    case json::kind::int64:
    case json::kind::uint64:
      return "integer";
    case json::kind::double_:
      return std::trunc(value.get_double()) == value.get_double() ? "integer" : "number";
    case json::kind::string:
      return "string";
    case json::kind::array:
      return "array";
    case json::kind::object:
      return "object";
  }
  std::unreachable();
}

}  // namespace mcpd::tools
