#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/json.h"

namespace mcpd::tools {

// Reads what a model wrote, which may not all have arrived. It notes whenever more text could
// have changed an answer, so that a parser built on it need not know about streaming.
class Reader {
 public:
  explicit Reader(std::string_view text) : text_(text) {}

  bool starved() const { return starved_; }
  size_t position() const { return position_; }
  void go_to(size_t position) { position_ = position; }

  bool at_end();
  // '\0' at the end.
  char peek();
  // Both ignore ASCII case.
  bool sees(std::string_view literal);
  bool take(std::string_view literal);
  void skip(std::string_view characters);
  void skip_space();
  // Letters, digits, `_` and `others`. May be empty.
  std::string_view word(std::string_view others = "");
  // Moves past `literal` and returns what came before it. If there is none, moves to the end.
  std::optional<std::string_view> until(std::string_view literal);

  // JSON, or what models write for it: single quotes, bare keys, trailing commas, raw line
  // breaks and Python's literals. No value is ever completed.
  std::optional<json::value> value();
  // A quoted or bare key and its colon.
  std::optional<std::string> key();
  // After an opening bracket: calls `item` for each item up to `close`, until one fails.
  bool list(std::string_view close, const std::function<bool()>& item);

 private:
  std::optional<json::value> object();
  std::optional<json::value> array(std::string_view close);
  std::optional<json::value> scalar();
  std::optional<std::string> string();
  void escape(std::string& out);

  std::string_view text_;
  size_t position_ = 0;
  int depth_ = 0;
  bool starved_ = false;
};

// The one value that is all of `text`, read as by `Reader::value`.
std::optional<json::value> parse_loosely(std::string_view text);

}  // namespace mcpd::tools
