#pragma once

#include <string>
#include <string_view>

namespace mcpd::tools {

// Our own two tools. A server's tool of the same name gives way to them, and they to a client's.
inline constexpr std::string_view load_tools_name = "load_tools";
inline constexpr std::string_view read_more_name = "read_more";

constexpr bool is_alphanumeric(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
}

// The forms of a tool's name, from the most to the least preferred. Each is within [A-Za-z0-9_],
// which all of Ollama's parsers take, and at most 64 bytes.
std::string plain_name(std::string_view tool);
std::string prefixed_name(std::string_view server, std::string_view tool);
std::string suffixed_name(std::string_view server, std::string_view tool);

// Without case and ASCII punctuation, so that near misses compare equal.
std::string folded(std::string_view name);

}  // namespace mcpd::tools
