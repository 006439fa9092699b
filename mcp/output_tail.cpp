#include "mcp/output_tail.h"

#include <ranges>

#include "base/secrets.h"
#include "base/text.h"

namespace mcpd::mcp {
namespace {

constexpr size_t kept_bytes = 8 * 1024;
constexpr size_t shown_lines = 20;
constexpr size_t shown_line_bytes = 400;

}  // namespace

void OutputTail::append(std::string_view bytes) {
  bytes_ += bytes.substr(bytes.size() - std::min(bytes.size(), 2 * kept_bytes));
  if (bytes_.size() < 2 * kept_bytes) return;
  bytes_.erase(0, bytes_.size() - kept_bytes);
  cut_ = true;
}

std::vector<std::string> OutputTail::lines() const {
  std::string text = redact(bytes_);
  // A line without its start could begin in the middle of a secret.
  if (cut_) text.erase(0, text.find('\n'));
  const auto all = split(text, '\n');
  std::vector<std::string> lines;
  for (const auto line : all | std::views::drop(all.size() - std::min(all.size(), shown_lines))) {
    lines.push_back(printable(abbreviate(line, shown_line_bytes), "\t"));
  }
  return lines;
}

}  // namespace mcpd::mcp
