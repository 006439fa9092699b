#include "base/secrets.h"

#include <mutex>
#include <set>

#include "base/text.h"

namespace mcpd {
namespace {

// Longest first, so that a secret which contains another is hidden whole.
struct LongerFirst {
  bool operator()(const std::string& a, const std::string& b) const {
    return a.size() != b.size() ? a.size() > b.size() : a < b;
  }
};

std::mutex mutex;
std::set<std::string, LongerFirst> secrets;

}  // namespace

void keep_secret(std::string_view value) {
  if (value.size() < 6) return;
  const std::scoped_lock lock(mutex);
  secrets.emplace(value);
}

std::string redact(std::string_view text) {
  std::string result(text);
  const std::scoped_lock lock(mutex);
  for (const auto& secret : secrets) result = replace_all(result, secret, "[secret]");
  return result;
}

}  // namespace mcpd
