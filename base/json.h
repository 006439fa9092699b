#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <boost/json.hpp>

#include "base/error.h"

namespace mcpd {

namespace json = boost::json;

inline constexpr size_t max_json_depth = 128;

// Exact numbers, `max_json_depth`, and bytes that are not UTF-8 left as they are.
json::parse_options json_options();
Result<json::value> parse_json(std::string_view text);

// Compact, with numbers as people write them: Boost.JSON would write 0.7 as 7E-1.
void append_json(std::string& out, const json::value& value);
void append_json(std::string& out, const json::object& object);
void append_json(std::string& out, const json::array& array);
void append_json_string(std::string& out, std::string_view text);

template <class Json>
std::string to_json(const Json& value) {
  std::string out;
  append_json(out, value);
  return out;
}

// Indented by two spaces, for people.
std::string to_pretty_json(const json::value& value);

// Compact with sorted keys, so that equal values give equal text.
std::string to_canonical_json(const json::value& value);

// Reads foreign JSON without checks at every step: a member that is missing or of another type
// reads as empty. It borrows the value.
class JsonView {
 public:
  JsonView() = default;
  JsonView(const json::value& value) : value_(&value), object_(value.if_object()) {}
  JsonView(const json::object& object) : object_(&object) {}

  JsonView operator[](std::string_view key) const;

  // Present and not null.
  explicit operator bool() const { return object_ || (value_ && !value_->is_null()); }
  // Null for a missing member, and for a view made from a json::object.
  const json::value& value() const;
  const json::object& object() const;
  const json::array& array() const;
  std::string_view text() const;
  std::string string() const { return std::string(text()); }
  bool boolean(bool otherwise = false) const;
  int64_t integer(int64_t otherwise = 0) const;

 private:
  const json::value* value_ = nullptr;
  const json::object* object_ = nullptr;
};

}  // namespace mcpd
