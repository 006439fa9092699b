#include "base/http_message.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "base/text.h"

namespace mcpd::http {
namespace {

auto named(std::string_view name) {
  return [name](const Headers::Field& field) { return equal_ignoring_case(field.first, name); };
}

}  // namespace

std::string_view Headers::get(std::string_view name) const {
  const auto found = std::ranges::find_if(fields_, named(name));
  return found == fields_.end() ? std::string_view("") : found->second;
}

bool Headers::contains(std::string_view name) const {
  return std::ranges::any_of(fields_, named(name));
}

void Headers::set(std::string_view name, std::string_view value) {
  Field field(name, value);  // copied first: either may point into a field that goes
  erase(field.first);
  fields_.push_back(std::move(field));
}

void Headers::erase(std::string_view name) { std::erase_if(fields_, named(name)); }

bool is_token(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           std::string_view("-_.!#$%&'*+^`|~").contains(c);
  });
}

bool is_field_value(std::string_view value) {
  return std::ranges::none_of(value,
                              [](unsigned char c) { return (c < ' ' && c != '\t') || c == 0x7F; });
}

void append_fields(std::string& out, const Headers& headers) {
  for (const auto& [name, value] : headers) {
    if (!is_token(name) || !is_field_value(value)) {
      throw Error("the header {} has characters that HTTP does not allow", printable(name));
    }
    out.append(name).append(": ").append(value).append("\r\n");
  }
}

void append_chunk(std::string& out, std::string_view data) {
  if (data.empty()) return;
  char size[16];
  out.append(size, std::to_chars(size, std::end(size), data.size(), 16).ptr);
  out.append("\r\n").append(data).append("\r\n");
}

}  // namespace mcpd::http
