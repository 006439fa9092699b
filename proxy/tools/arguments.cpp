#include "proxy/tools/arguments.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include <fmt/ranges.h>

#include "base/text.h"
#include "proxy/tools/names.h"
#include "proxy/tools/reader.h"
#include "proxy/tools/schema.h"

namespace mcpd::tools {
namespace {

// Past these, the rest is left for the server to check. So is `pattern`: a foreign regular
// expression can run for ever.
constexpr int64_t max_steps = 100'000;
constexpr int max_depth = 48;

constexpr size_t max_quoted = 300;
constexpr int exact_digits = 15;

std::string quoted(const json::value& value) { return abbreviate(to_json(value), max_quoted); }

bool has_type(const json::value& value, std::string_view type) {
  return type_of(value) == type || (type == "number" && value.is_number());
}

bool has_any_type(const json::value& value, const std::vector<std::string_view>& types) {
  return std::ranges::any_of(types, [&](std::string_view type) { return has_type(value, type); });
}

// 1 and 1.0 are the same value to JSON Schema.
bool same(const json::value& a, const json::value& b) {
  if (a.is_number() && b.is_number() && (a.is_double() || b.is_double())) {
    return a.to_number<double>() == b.to_number<double>();
  }
  return a == b;
}

bool is_written_list(const json::value& value) {
  return trim(JsonView(value).text()).starts_with('[');
}

// The value as a `type`, if that loses nothing.
std::optional<json::value> converted(const json::value& value, std::string_view type) {
  if (value.is_null()) return std::nullopt;
  // A fraction has already lost how it was written: 1.10 may be a version.
  if (type == "string") {
    return value.is_double() ? std::nullopt : std::optional<json::value>(to_json(value));
  }
  const std::string_view text = trim(JsonView(value).text());
  if (auto parsed = parse_loosely(text); parsed && has_type(*parsed, type)) {
    const bool rounded =
        parsed->is_double() && std::ranges::count_if(text, is_alphanumeric) > exact_digits;
    if (!rounded) return parsed;
  }
  const bool is_one_item = !value.is_string() || (!text.empty() && !is_written_list(value));
  if (type == "array" && is_one_item) return json::value(json::array(1, value));
  return std::nullopt;
}

struct Bound {
  std::string_view keyword;
  std::string_view type;
  bool (*holds)(double size, double limit);
  std::string_view demand;
};

constexpr auto at_least = [](double size, double limit) { return size >= limit; };
constexpr auto at_most = [](double size, double limit) { return size <= limit; };
constexpr Bound bounds[] = {
    {"minimum", "number", at_least, "be at least {}"},
    {"maximum", "number", at_most, "be at most {}"},
    {"exclusiveMinimum", "number", [](double a, double b) { return a > b; }, "be above {}"},
    {"exclusiveMaximum", "number", [](double a, double b) { return a < b; }, "be below {}"},
    {"minLength", "string", at_least, "have at least {} characters"},
    {"maxLength", "string", at_most, "have at most {} characters"},
    {"minItems", "array", at_least, "have at least {} items"},
    {"maxItems", "array", at_most, "have at most {} items"}};

double size_of(const json::value& value) {
  if (value.is_number()) return value.to_number<double>();
  if (value.is_array()) return static_cast<double>(value.get_array().size());
  return static_cast<double>(
      std::ranges::count_if(value.get_string(), [](char c) { return (c & 0xC0) != 0x80; }));
}

std::string fields_of(const Schema& schema) {
  json::array names;
  for (const auto& field : schema["properties"].object() | std::views::take(max_quoted)) {
    names.emplace_back(field.key());
  }
  return quoted(names);
}

// Where a value is, and whether it may be changed.
struct Place {
  std::string path;  // as in ".items[0].id"
  int depth = 0;
  bool repair = true;

  Place member(std::string_view key) const {
    return {path + '.' + abbreviate(key, max_quoted), depth + 1, repair};
  }
  Place item(size_t index) const { return {fmt::format("{}[{}]", path, index), depth + 1, repair}; }
  std::string name() const {
    return path.empty() ? "the arguments" : fmt::format("\"{}\"", path.substr(1));
  }
};

class Checker {
 public:
  Result<void> check(json::value& value, const Schema& schema, const Place& place) {
    if (!spend(1) || place.depth > max_depth) return {};
    // The arguments are an object, whatever a schema says of them.
    if (place.path.empty() && value.is_object()) {
      return check_alternatives(value, schema, place).and_then([&] {
        return check_members(value.get_object(), schema, place);
      });
    }
    return check_type(value, schema, place)
        .and_then([&] { return check_alternatives(value, schema, place); })
        .and_then([&] { return check_enum(value, schema, place); })
        .and_then([&] { return check_bounds(value, schema, place); })
        .and_then([&]() -> Result<void> {
          if (value.is_array()) return check_items(value.get_array(), schema, place);
          if (value.is_object()) return check_members(value.get_object(), schema, place);
          return {};
        });
  }

 private:
  bool spend(size_t steps) { return (steps_ += static_cast<int64_t>(steps)) <= max_steps; }
  void spend_on(const json::value& value) { spend(to_json(value).size() / 64); }

  Result<void> check_type(json::value& value, const Schema& schema, const Place& place) {
    auto types = schema.types();
    if (types.empty() || has_any_type(value, types)) return {};
    if (place.repair) {
      // Almost anything converts to an array, so that is tried last.
      std::ranges::stable_partition(types, [](auto type) { return type != "array"; });
      for (const std::string_view type : types) {
        // A recursive schema would have an item wrapped again and again.
        if (type == "array" && place.path.ends_with(']') && !is_written_list(value)) continue;
        if (auto repaired = converted(value, type)) {
          value = std::move(*repaired);
          return {};
        }
      }
    }
    return problem("{} must be of type {}, not {}", place.name(), fmt::join(types, " or "),
                   type_of(value));
  }

  // A value that suits one as it is comes before one that could be made to.
  Result<void> check_alternatives(json::value& value, const Schema& schema, const Place& place) {
    const json::array& options = schema.alternatives();
    if (options.empty()) return {};
    for (const json::value& option : options) {
      if (check(value, schema.at(option), {place.path, place.depth + 1, false})) return {};
    }
    if (!place.repair) return problem("{} has none of the allowed forms", place.name());
    // An object with a fault should not get by as the string that another option allows.
    const auto is_of_type = [&](const json::value& option) {
      return has_any_type(value, schema.at(option).types());
    };
    const bool keeps_type = value.is_structured() && std::ranges::any_of(options, is_of_type);
    std::vector<std::string> reasons;
    for (const json::value& option : options) {
      if (keeps_type && !is_of_type(option)) continue;
      spend_on(value);
      json::value copy = value;
      const auto outcome = check(copy, schema.at(option), {place.path, place.depth + 1, true});
      if (outcome) {
        value = std::move(copy);
        return {};
      }
      if (reasons.size() < 4 && !std::ranges::contains(reasons, outcome.error())) {
        reasons.push_back(abbreviate(outcome.error(), max_quoted));
      }
    }
    return problem("{}", fmt::join(reasons, "; or "));
  }

  Result<void> check_enum(json::value& value, const Schema& schema, const Place& place) {
    const json::value* constant = schema.find("const");
    const std::span<const json::value> values =
        constant ? std::span(constant, 1) : std::span(schema["enum"].array());
    spend(values.size() / 16);
    const auto is_value = [&](const json::value& each) { return same(each, value); };
    if (values.empty() || std::ranges::any_of(values, is_value)) return {};
    // Some schemas put the items' choices on the array, where no value could ever meet them.
    const bool misplaced =
        schema["type"].text() == "array" && std::ranges::none_of(values, &json::value::is_array);
    if (misplaced) return {};

    const auto spelling = [](const json::value& each) {
      return to_lower(each.is_string() ? JsonView(each).string() : to_json(each));
    };
    spend(values.size());
    spend_on(value);
    const std::string written = spelling(value);
    if (place.repair && std::ranges::count(values, written, spelling) == 1) {
      value = *std::ranges::find(values, written, spelling);
      return {};
    }
    return problem("{} must be {}", place.name(),
                   constant ? quoted(*constant) : "one of " + quoted(schema["enum"].value()));
  }

  Result<void> check_bounds(const json::value& value, const Schema& schema, const Place& place) {
    for (const Bound& bound : bounds) {
      const json::value& limit = schema[bound.keyword].value();
      if (!limit.is_number() || !has_type(value, bound.type)) continue;
      spend(JsonView(value).text().size() / 256);
      if (!bound.holds(size_of(value), limit.to_number<double>())) {
        return problem("{} must {}", place.name(),
                       fmt::format(fmt::runtime(bound.demand), to_json(limit)));
      }
    }
    return {};
  }

  Result<void> check_items(json::array& items, const Schema& schema, const Place& place) {
    const json::array& tuple = schema[schema["prefixItems"] ? "prefixItems" : "items"].array();
    for (size_t i = 0; i < items.size() && spend(0); ++i) {
      const json::value& rule = i < tuple.size() ? tuple[i] : schema["items"].value();
      if (auto outcome = check(items[i], schema.at(rule), place.item(i)); !outcome) return outcome;
    }
    return {};
  }

  Result<void> check_members(json::object& members, const Schema& schema, const Place& place) {
    const auto required = schema.required();
    spend(required.size() + members.size());
    if (place.repair) members = tidied(std::move(members), schema, required);
    for (const std::string_view name : required) {
      if (!members.contains(name)) return problem("{} is required", place.member(name).name());
    }
    for (auto& member : members) {
      const json::value* rule = schema.property(member.key());
      if (!rule && !schema["patternProperties"]) rule = schema.find("additionalProperties");
      if (!rule) continue;
      const Place inner = place.member(member.key());
      if (*rule == false) {
        return problem("{} is not a known field; the fields are {}", inner.name(),
                       fields_of(schema));
      }
      if (auto outcome = check(member.value(), schema.at(*rule), inner); !outcome) return outcome;
    }
    return {};
  }

  // With keys spelt as the schema spells them, and without nulls that stand for "left out".
  json::object tidied(json::object members, const Schema& schema,
                      const std::set<std::string_view>& required) {
    const auto spellings = missing_keys(members, schema);
    json::object out;
    for (auto& member : members) {
      std::string_view key = member.key();
      if (!schema.property(key)) {
        const auto [first, last] = spellings.equal_range(folded(key));
        if (std::distance(first, last) == 1 && !out.contains(first->second)) key = first->second;
      }
      const json::value* rule = schema.property(key);
      const bool left_out = rule && member.value().is_null() && !required.contains(key) &&
                            !check(member.value(), schema.at(*rule), {.repair = false});
      if (!left_out) out[key] = std::move(member.value());
    }
    return out;
  }

  // By their folded form. Empty if the object is meant to take keys of the caller's choosing.
  std::multimap<std::string, std::string_view> missing_keys(const json::object& members,
                                                            const Schema& schema) {
    std::multimap<std::string, std::string_view> keys;
    const JsonView others = schema["additionalProperties"];
    if (schema["patternProperties"] || (others && others.value() != false)) return keys;
    for (const json::object* layer : schema.layers()) {
      for (const auto& [name, rule] : JsonView(*layer)["properties"].object()) {
        if (spend(1) && !members.contains(name)) keys.emplace(folded(name), name);
      }
    }
    return keys;
  }

  int64_t steps_ = 0;
};

}  // namespace

Result<json::object> conform(json::object arguments, const json::value& schema) {
  json::value value = std::move(arguments);
  if (const auto outcome = Checker().check(value, Schema(schema), {}); !outcome) {
    return std::unexpected(outcome.error());
  }
  return std::move(value.get_object());
}

}  // namespace mcpd::tools
