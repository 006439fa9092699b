#include "base/text.h"

#include <algorithm>
#include <fnmatch.h>

#include <boost/nowide/utf/convert.hpp>
#include <fmt/format.h>

namespace mcpd {
namespace {

namespace utf = boost::nowide::utf;

char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

// The zero-width joiners are not here: emoji and several scripts need them.
bool is_unprintable(utf::code_point c) {
  static constexpr std::pair<utf::code_point, utf::code_point> ranges[] = {
      {0x0, 0x1F},      {0x7F, 0x9F},     {0x61C, 0x61C},   {0x200B, 0x200B},  {0x200E, 0x200F},
      {0x2028, 0x202E}, {0x2060, 0x206F}, {0xFEFF, 0xFEFF}, {0xE0000, 0xE01EF}};
  return std::ranges::any_of(ranges,
                             [c](auto range) { return c >= range.first && c <= range.second; });
}

}  // namespace

std::string_view trim(std::string_view text, std::string_view characters) {
  const size_t first = text.find_first_not_of(characters);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(characters) - first + 1);
}

std::string to_lower(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), lower);
  return result;
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, lower, lower);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    if (const auto piece = trim(text.substr(start, end - start)); !piece.empty()) {
      pieces.push_back(piece);
    }
    start = end + 1;
  }
  return pieces;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (size_t at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::string counted(int64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", number, noun, number == 1 ? "" : "s");
}

bool glob_matches(const std::string& pattern, const std::string& text) {
  return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

bool any_glob_matches(std::span<const std::string> patterns, const std::string& text) {
  return std::ranges::any_of(patterns, [&](const auto& each) { return glob_matches(each, text); });
}

std::string valid_utf8(std::string_view bytes) {
  return utf::convert_string<char>(bytes.data(), bytes.data() + bytes.size());
}

std::string_view utf8_prefix(std::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes) return text;
  while (max_bytes > 0 && utf::utf_traits<char>::is_trail(text[max_bytes])) --max_bytes;
  return text.substr(0, max_bytes);
}

std::string abbreviate(std::string_view text, size_t max_bytes) {
  return fmt::format("{}{}", utf8_prefix(text, max_bytes), text.size() > max_bytes ? "…" : "");
}

std::string printable(std::string_view text, std::string_view keep) {
  const std::string valid = valid_utf8(text);
  std::string result;
  for (auto next = valid.begin(); next != valid.end();) {
    const auto start = next;
    const utf::code_point c = utf::utf_traits<char>::decode_valid(next);
    if (!is_unprintable(c) || keep.contains(*start)) {
      result.append(start, next);
    } else if (c == '\n') {
      result += "\\n";
    } else {
      std::u16string units;
      utf::utf_traits<char16_t>::encode(c, std::back_inserter(units));
      for (const char16_t unit : units) result += fmt::format("\\u{:04x}", unsigned{unit});
    }
  }
  return result;
}

}  // namespace mcpd
