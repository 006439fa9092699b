#include "proxy/tools/lowering.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/ranges.h>

#include "base/text.h"
#include "proxy/tools/schema.h"

namespace mcpd::tools {
namespace {

// In bytes.
constexpr size_t max_tool_description = 3000;
constexpr size_t max_description = 1000;
constexpr size_t max_remark = 80;
constexpr size_t max_enum = 1500;
constexpr int64_t max_parameter = 3000;
constexpr int64_t node_size = 24;
constexpr size_t max_read = 16 << 20;

constexpr int max_depth = 6;
constexpr size_t max_alternatives = 32;

// Keywords that Ollama drops, and how a description says them.
constexpr std::pair<std::string_view, std::string_view> remarks[] = {
    {"format", "format"},          {"pattern", "pattern"},      {"minimum", "min"},
    {"exclusiveMinimum", "above"}, {"maximum", "max"},          {"exclusiveMaximum", "below"},
    {"multipleOf", "multiple of"}, {"minLength", "min length"}, {"maxLength", "max length"},
    {"minItems", "min items"},     {"maxItems", "max items"},   {"default", "default"}};

// Schema generators write the limits of the number type as bounds.
bool says_nothing(std::string_view keyword, const json::value& value) {
  if (value.is_null()) return true;
  if (keyword == "default") return false;
  return value.is_bool() || (value.is_number() && std::abs(value.to_number<double>()) > 9e15);
}

std::string description_of(const Schema& schema) {
  std::vector<std::string> said;
  for (const auto& [keyword, words] : remarks) {
    const json::value& value = schema[keyword].value();
    if (says_nothing(keyword, value)) continue;
    const std::string text =
        value.is_string() && keyword != "default" ? JsonView(value).string() : to_json(value);
    if (text.size() <= max_remark) said.push_back(fmt::format("{} {}", words, text));
  }
  if (const auto types = schema.at(schema["additionalProperties"].value()).types();
      !types.empty()) {
    said.push_back(fmt::format("values of type {}", fmt::join(types, " or ")));
  }
  std::string text = abbreviate(trim(schema["description"].text()), max_description);
  if (said.empty()) return text;
  return fmt::format("{}{}({})", text, text.empty() ? "" : " ", fmt::join(said, ", "));
}

void add_once(json::array& list, const json::value& item) {
  if (!std::ranges::contains(list, item)) list.push_back(item);
}

json::array values_of(const Schema& schema) {
  if (const json::value* constant = schema.find("const")) return json::array(1, *constant);
  const json::array& values = schema["enum"].array();
  return values.size() <= max_enum && to_json(values).size() <= max_enum ? values : json::array();
}

// Those that it names, or else those that its other keywords imply.
json::array types_of(const Schema& schema, const json::array& values) {
  json::array types;
  for (const std::string_view type : schema.types()) types.emplace_back(type);
  if (!types.empty()) return types;
  for (const json::value& value : values) add_once(types, json::string(type_of(value)));
  if (schema["properties"]) add_once(types, "object");
  if (schema["items"] || schema["prefixItems"]) add_once(types, "array");
  return types;
}

// A lowered schema before it is written.
struct Node {
  json::array types;  // empty for any
  std::string description;
  json::array values;
  json::object structure;  // items, properties, required, anyOf

  json::object write() const {
    json::array shown = types;
    // Leaving a parameter out does as well as null, and templates print one type best.
    if (shown.size() > 1) shown.erase(std::ranges::remove(shown, "null").begin(), shown.end());
    if (shown.empty()) shown = {"string", "number", "boolean", "object", "array"};
    json::object out;
    out["type"] = shown.size() == 1 ? shown.front() : json::value(shown);
    if (!description.empty()) out["description"] = description;
    if (!values.empty()) out["enum"] = values;
    out.insert(structure.begin(), structure.end());
    return out;
  }
};

// Adds `properties` and `required`. `lower_one` returns nothing to stop.
void add_properties(const Schema& schema, json::object& out, const auto& lower_one) {
  json::object properties;
  const auto add_from = [&](const Schema& source) {
    for (const json::object* layer : source.layers()) {
      for (const auto& [name, place] : JsonView(*layer)["properties"].object()) {
        if (place == false || properties.contains(name)) continue;
        std::optional<json::object> lowered = lower_one(name, place);
        if (!lowered) return;
        properties[name] = std::move(*lowered);
      }
    }
  };
  add_from(schema);
  for (const auto& each : schema.alternatives() | std::views::take(max_alternatives)) {
    add_from(schema.at(each));
  }
  const auto names = schema.required();
  json::array required;
  for (const auto& property : properties) {
    if (names.contains(property.key())) required.emplace_back(property.key());
  }
  out["properties"] = std::move(properties);
  if (!required.empty()) out["required"] = std::move(required);
}

// One attempt at one parameter, which gives up on detail once it has grown too long.
class Lowering {
 public:
  bool too_long() const { return room_ < 0; }

  Node node(const Schema& schema, int depth) {
    Node out{.description = description_of(schema), .values = values_of(schema)};
    out.types = types_of(schema, out.values);
    room_ -= node_size + std::ssize(out.description) + std::ssize(to_json(out.values));
    if (too_long() || is_open(schema)) return out;

    const size_t outer = open_.size();
    open_.insert(open_.end(), schema.layers().begin(), schema.layers().end());
    if (depth > 0) add_structure(schema, depth - 1, out);
    if (out.structure.empty()) add_alternatives(schema, depth, out);
    open_.resize(outer);
    return out;
  }

 private:
  // Whether it refers to a schema that it is part of.
  bool is_open(const Schema& schema) const {
    return std::ranges::find_first_of(schema.layers(), open_) != schema.layers().end();
  }

  void add_structure(const Schema& schema, int depth, Node& out) {
    if (!schema["properties"].object().empty()) {
      add_properties(schema, out.structure, [&](std::string_view name, const json::value& place) {
        room_ -= std::ssize(name);
        return too_long() ? std::nullopt : std::optional(node(schema.at(place), depth).write());
      });
    }
    const json::array& tuple = schema[schema["prefixItems"] ? "prefixItems" : "items"].array();
    if (!tuple.empty()) {
      Node items;
      merge(nodes(schema, tuple, depth), items);
      out.structure["items"] = items.write();
    } else if (!schema["items"].object().empty()) {
      out.structure["items"] = node(schema.at(schema["items"].value()), depth).write();
    }
  }

  void add_alternatives(const Schema& schema, int depth, Node& out) {
    std::vector<Node> options = nodes(schema, schema.alternatives(), depth);
    std::erase_if(options, [&](const Node& option) {
      return option.types == json::array{"null"} || (option.types.empty() && !out.types.empty());
    });
    if (options.empty()) return;
    // Showing only some of the choices would rule out the others.
    if (too_long()) {
      for (Node& option : options) option = {.types = std::move(option.types)};
    }
    merge(std::move(options), out);
  }

  std::vector<Node> nodes(const Schema& schema, const json::array& places, int depth) {
    std::vector<Node> found;
    for (const json::value& place : places) {
      if (too_long()) break;
      found.push_back(node(schema.at(place), depth));
    }
    return found;
  }

  // Makes `out` say "one of these", with `anyOf` only where a type and an enum cannot.
  static void merge(std::vector<Node> options, Node& out) {
    json::array types;
    json::array values;
    json::array written;
    for (const Node& option : options) {
      for (const json::value& type : option.types) add_once(types, type);
      for (const json::value& value : option.values) add_once(values, value);
      add_once(written, option.write());
    }
    const auto all = [&](auto test) { return std::ranges::all_of(options, test); };
    if (out.types.empty() && all([](const Node& each) { return !each.types.empty(); })) {
      out.types = std::move(types);
    }
    if (written.size() == 1) {
      Node& only = options.front();
      if (out.description != only.description) {
        out.description = std::string(trim(out.description + ' ' + only.description));
      }
      if (out.values.empty()) out.values = std::move(only.values);
      out.structure = std::move(only.structure);
    } else if (all([](const Node& each) { return !each.values.empty(); })) {
      out.values = std::move(values);
    } else if (!all([](const Node& each) { return each.write().size() == 1; })) {
      out.structure["anyOf"] = std::move(written);
    }
  }

  int64_t room_ = max_parameter;
  std::vector<const json::object*> open_;
};

// As deep as its size allows.
json::object lower_parameter(const Schema& schema) {
  for (int depth = max_depth;; --depth) {
    Lowering lowering;
    const Node node = lowering.node(schema, depth);
    if (!lowering.too_long() || depth == 0) return node.write();
  }
}

}  // namespace

json::object lower(const json::value& input_schema) {
  json::object out{{"type", "object"}};
  // Each parameter may refer to all of the document. Once that has cost too much, the rest stand
  // alone, so that the time stays linear.
  const size_t size = to_json(input_schema).size();
  size_t read = 0;
  add_properties(Schema(input_schema), out, [&](std::string_view, const json::value& place) {
    const bool alone = (read += size) > max_read;
    return std::optional(lower_parameter(alone ? Schema(place) : Schema(input_schema).at(place)));
  });
  return out;
}

std::string declare(std::string_view name, std::string_view description,
                    const json::object& parameters) {
  std::string out = R"({"type":"function","function":{"name":)";
  append_json_string(out, name);
  out += R"(,"description":)";
  append_json_string(out, abbreviate(trim(description), max_tool_description));
  out += R"(,"parameters":)";
  append_json(out, parameters);
  return out + "}}";
}

}  // namespace mcpd::tools
