#include "proxy/dialects/members.h"

#include <algorithm>

#include "base/text.h"

namespace mcpd::dialects {

Members::Members(json::value value) {
  if (value.is_null()) return;
  if (!value.is_object()) throw Untranslated();
  object_ = std::move(value.get_object());
}

Members Members::parse(std::string_view body) {
  // Parsed, a body of tiny values takes many times its size. Each follows one of these marks.
  static constexpr ptrdiff_t max_values = 2'000'000;
  const auto is_mark = [](char c) { return c == ',' || c == '[' || c == '{'; };
  if (std::ssize(body) > max_values && std::ranges::count_if(body, is_mark) > max_values) {
    throw LimitError("the request's JSON has over {} commas and brackets", max_values);
  }
  json::parser parser({}, json_options());
  boost::system::error_code error;
  parser.write_some(body, error);
  if (error == json::error::too_deep) {
    throw LimitError("the request's JSON is nested more than {} levels deep", max_json_depth);
  }
  if (error) throw Untranslated();
  return Members(parser.release());
}

json::value Members::any(std::string_view key) {
  read_.push_back(key);
  json::value last;
  for (auto& member : object_) {
    if (equal_ignoring_case(member.key(), key)) last = std::move(member.value());
  }
  return last;
}

json::value Members::number(std::string_view key) {
  json::value value = any(key);
  if (!value.is_null() && !value.is_number()) throw Untranslated();
  return value;
}

json::value Members::integer(std::string_view key) {
  json::value value = any(key);
  if (!value.is_null() && !value.is_int64()) throw Untranslated();
  return value;
}

json::value Members::of_kind(std::string_view key, json::value otherwise) {
  json::value value = any(key);
  if (value.is_null()) return otherwise;
  if (value.kind() != otherwise.kind()) throw Untranslated();
  return value;
}

json::string Members::text(std::string_view key) {
  return std::move(of_kind(key, json::string()).get_string());
}

json::array Members::array(std::string_view key) {
  return std::move(of_kind(key, json::array()).get_array());
}

json::object Members::object(std::string_view key) {
  return std::move(of_kind(key, json::object()).get_object());
}

bool Members::flag(std::string_view key, bool otherwise) {
  return of_kind(key, otherwise).get_bool();
}

json::object Members::rest(json::object known) {
  for (auto& member : object_) {
    const auto names_it = [&](auto key) { return equal_ignoring_case(member.key(), key); };
    if (std::ranges::none_of(read_, names_it)) known[member.key()] = std::move(member.value());
  }
  return known;
}

void set_if_any(json::object& object, std::string_view key, json::value value) {
  const bool empty = value.is_null() || (value.is_string() && value.get_string().empty()) ||
                     (value.is_array() && value.get_array().empty());
  if (!empty) object[key] = std::move(value);
}

}  // namespace mcpd::dialects
