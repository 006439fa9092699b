#include "proxy/tools/names.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/crypto.h"
#include "base/text.h"

namespace mcpd::tools {
namespace {

constexpr size_t max_name = 64;
constexpr size_t suffix_digits = 6;

}  // namespace

std::string plain_name(std::string_view tool) {
  std::string name(tool.substr(0, max_name));
  std::ranges::replace_if(name, std::not_fn(is_alphanumeric), '_');
  // A name in another script would be all underscores.
  return std::ranges::any_of(name, is_alphanumeric) ? name : "tool";
}

std::string prefixed_name(std::string_view server, std::string_view tool) {
  return plain_name(plain_name(server).substr(0, max_name / 2) + '_' + plain_name(tool));
}

std::string suffixed_name(std::string_view server, std::string_view tool) {
  const std::string hash = to_hex(sha256(fmt::format("{}:{}{}", server.size(), server, tool)));
  return prefixed_name(server, tool).substr(0, max_name - suffix_digits - 1) + '_' +
         hash.substr(0, suffix_digits);
}

std::string folded(std::string_view name) {
  std::string result = to_lower(name);
  std::erase_if(result, [](char c) { return (c & 0x80) == 0 && !is_alphanumeric(c); });
  return result;
}

}  // namespace mcpd::tools
