#include "proxy/tools/reader.h"

#include <algorithm>

#include "base/text.h"
#include "proxy/tools/names.h"

namespace mcpd::tools {
namespace {

// Leaves room for the messages that a value will be wrapped in.
constexpr int max_depth = max_json_depth / 2;

}  // namespace

bool Reader::at_end() {
  if (position_ < text_.size()) return false;
  starved_ = true;
  return true;
}

char Reader::peek() { return at_end() ? '\0' : text_[position_]; }

bool Reader::sees(std::string_view literal) {
  // Most tries end here. Setting that bit makes a letter lower case.
  if (!at_end() && (text_[position_] | 0x20) != (literal.front() | 0x20)) return false;
  const std::string_view next = text_.substr(position_, literal.size());
  if (!equal_ignoring_case(next, literal.substr(0, next.size()))) return false;
  if (next.size() < literal.size()) starved_ = true;
  return next.size() == literal.size();
}

bool Reader::take(std::string_view literal) {
  if (!sees(literal)) return false;
  position_ += literal.size();
  return true;
}

void Reader::skip(std::string_view characters) {
  while (characters.contains(peek())) ++position_;
}

void Reader::skip_space() { skip(whitespace); }

std::string_view Reader::word(std::string_view others) {
  const size_t start = position_;
  while (is_alphanumeric(peek()) || peek() == '_' || others.contains(peek())) ++position_;
  return text_.substr(start, position_ - start);
}

std::optional<std::string_view> Reader::until(std::string_view literal) {
  const size_t start = position_;
  const size_t found = text_.find(literal, start);
  if (found == std::string_view::npos) {
    position_ = text_.size();
    starved_ = true;
    return std::nullopt;
  }
  position_ = found + literal.size();
  return text_.substr(start, found - start);
}

std::optional<json::value> Reader::value() {
  skip_space();
  if (take("{")) return object();
  if (take("[")) return array("]");
  if (take("(")) return array(")");
  if (peek() != '"' && peek() != '\'') return scalar();
  return string().transform([](const std::string& text) { return json::value(text); });
}

std::optional<std::string> Reader::key() {
  const bool quoted = peek() == '"' || peek() == '\'';
  std::optional<std::string> name = quoted ? string() : std::string(word("-$"));
  if (!name || (!quoted && name->empty())) return std::nullopt;
  skip_space();
  return take(":") ? name : std::nullopt;
}

bool Reader::list(std::string_view close, const std::function<bool()>& item) {
  if (depth_ == max_depth) return false;
  ++depth_;
  bool good = true;
  for (skip_space(); good && !take(close); skip_space()) {
    good = item();
    if (!good) break;
    skip_space();
    good = take(",") || sees(close);
  }
  --depth_;
  return good;
}

std::optional<json::value> Reader::object() {
  json::object members;
  const bool good = list("}", [&] {
    const auto name = key();
    auto member = name ? value() : std::nullopt;
    if (member) members[*name] = std::move(*member);
    return member.has_value();
  });
  return good ? std::optional<json::value>(std::move(members)) : std::nullopt;
}

std::optional<json::value> Reader::array(std::string_view close) {
  json::array items;
  const bool good = list(close, [&] {
    auto item = value();
    if (item) items.push_back(std::move(*item));
    return item.has_value();
  });
  return good ? std::optional<json::value>(std::move(items)) : std::nullopt;
}

std::optional<json::value> Reader::scalar() {
  const std::string text = to_lower(word("+-."));
  auto parsed = parse_json(text == "none" ? "null" : text);
  return parsed ? std::optional<json::value>(std::move(*parsed)) : std::nullopt;
}

std::optional<std::string> Reader::string() {
  std::string quote(3, peek());
  if (!sees(quote)) quote.resize(1);
  take(quote);
  std::string out;
  while (!at_end()) {
    if (peek() == quote.front() && take(quote)) return out;
    if (peek() == '\\') {
      escape(out);
    } else {
      out += text_[position_++];
    }
  }
  return std::nullopt;
}

void Reader::escape(std::string& out) {
  // A run of them together, since one character may take two.
  const size_t start = position_;
  while (take("\\u")) {
    for (int i = 0; i < 4 && is_alphanumeric(peek()); ++i) ++position_;
  }
  if (position_ > start) {
    const std::string_view run = text_.substr(start, position_ - start);
    const auto decoded = parse_json(fmt::format("\"{}\"", run));
    out += decoded ? valid_utf8(decoded->get_string()) : run;
    return;
  }
  static constexpr std::string_view written = "\"'\\/bfnrt";
  static constexpr std::string_view meant = "\"'\\/\b\f\n\r\t";
  ++position_;
  const size_t known = written.find(peek());
  // An unknown escape keeps its backslash, as in a regular expression.
  out += known == std::string_view::npos ? '\\' : meant[known];
  if (known != std::string_view::npos) ++position_;
}

std::optional<json::value> parse_loosely(std::string_view text) {
  Reader reader(text);
  auto value = reader.value();
  reader.skip_space();
  return reader.at_end() ? value : std::nullopt;
}

}  // namespace mcpd::tools
