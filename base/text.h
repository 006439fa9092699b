#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mcpd {

inline constexpr std::string_view whitespace = " \t\r\n\f\v";

std::string_view trim(std::string_view text, std::string_view characters = whitespace);
// ASCII only, like `equal_ignoring_case`.
std::string to_lower(std::string_view text);
bool equal_ignoring_case(std::string_view a, std::string_view b);
// The trimmed, non-empty pieces between separators.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
// "1 tool", "2 tools".
std::string counted(int64_t number, std::string_view noun);

// Shell-style: `*`, `?` and `[...]`.
bool glob_matches(const std::string& pattern, const std::string& text);
bool any_glob_matches(std::span<const std::string> patterns, const std::string& text);

// Replaces what is not UTF-8 with U+FFFD.
std::string valid_utf8(std::string_view bytes);
// The longest prefix of at most `max_bytes` that ends on a character boundary.
std::string_view utf8_prefix(std::string_view text, size_t max_bytes);
// `utf8_prefix`, with an ellipsis if anything was cut.
std::string abbreviate(std::string_view text, size_t max_bytes);

// Writes control, invisible and direction-changing characters as JSON escapes, except those
// in `keep`, so that foreign text cannot steer a terminal or hide part of itself.
std::string printable(std::string_view text, std::string_view keep = "");

}  // namespace mcpd
