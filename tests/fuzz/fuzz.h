#pragma once

#include <cstdlib>
#include <random>
#include <source_location>
#include <string_view>
#include <vector>

#include "base/json.h"

namespace mcpd::fuzz {

inline std::string_view as_text(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

inline void require(bool holds, std::source_location place = std::source_location::current()) {
  if (holds) return;
  fmt::println(stderr, "{}:{}: this does not hold", place.file_name(), place.line());
  std::abort();
}

// Null if it is not JSON. It may be nested deeper than the daemon takes.
inline json::value parse_deep(std::string_view text) {
  json::parse_options options = json_options();
  options.max_depth *= 2;
  boost::system::error_code gives_null;
  return json::parse(text, gives_null, {}, options);
}

// The same for the same text, so that a finding can be replayed.
inline std::vector<std::string_view> random_pieces(std::string_view text) {
  std::minstd_rand random(std::hash<std::string_view>()(text));
  const size_t longest = size_t{1} << random() % 6;
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    pieces.push_back(text.substr(0, 1 + random() % longest));
    text.remove_prefix(pieces.back().size());
  }
  return pieces;
}

}  // namespace mcpd::fuzz
