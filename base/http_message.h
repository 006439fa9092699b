#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/stream.h"

namespace mcpd::http {

// Header fields in order. Names are compared ignoring case.
class Headers {
 public:
  using Field = std::pair<std::string, std::string>;

  Headers() = default;
  Headers(std::initializer_list<Field> fields) : fields_(fields) {}

  // The first value, or "".
  std::string_view get(std::string_view name) const;
  bool contains(std::string_view name) const;
  void add(std::string_view name, std::string_view value) { fields_.emplace_back(name, value); }
  void set(std::string_view name, std::string_view value);
  void erase(std::string_view name);

  auto begin() const { return fields_.begin(); }
  auto end() const { return fields_.end(); }
  bool operator==(const Headers&) const = default;

 private:
  std::vector<Field> fields_;
};

struct RequestHead {
  std::string method;
  std::string target;
  Headers headers;
  int version = 11;
};

struct ResponseHead {
  int status = 200;
  Headers headers;
};

bool is_token(std::string_view name);
bool is_field_value(std::string_view value);

// Appends a line for each field. Throws Error for a field that would not stay one field.
void append_fields(std::string& out, const Headers& headers);

// Appends `data`, unless it is empty, as one piece of a chunked body.
void append_chunk(std::string& out, std::string_view data);
inline constexpr std::string_view last_chunk = "0\r\n\r\n";

}  // namespace mcpd::http
