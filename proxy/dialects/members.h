#pragma once

#include <exception>
#include <string_view>
#include <vector>

#include "base/json.h"

namespace mcpd::dialects {

// The request is to go to Ollama untouched.
class Untranslated : public std::exception {};

// An object of a request, read as Go reads one into a struct: the case of keys is ignored, the last
// duplicate wins, and null is as good as absent. Reading a member moves it out. A value of the
// wrong type throws Untranslated.
class Members {
 public:
  explicit Members(json::value value);
  // The first value in `body`, whatever follows it. Throws LimitError if it is nested too deeply.
  static Members parse(std::string_view body);

  // Null if absent.
  json::value any(std::string_view key);
  json::value number(std::string_view key);
  json::value integer(std::string_view key);

  // Empty if absent.
  json::string text(std::string_view key);
  json::array array(std::string_view key);
  json::object object(std::string_view key);
  Members members(std::string_view key) { return Members(any(key)); }

  bool flag(std::string_view key, bool otherwise = false);

  // Adds the members that have not been read to `known`.
  json::object rest(json::object known);

 private:
  json::value of_kind(std::string_view key, json::value otherwise);

  json::object object_;
  std::vector<std::string_view> read_;
};

// Sets a member, unless the value is null or an empty string or array.
void set_if_any(json::object& object, std::string_view key, json::value value);

}  // namespace mcpd::dialects
