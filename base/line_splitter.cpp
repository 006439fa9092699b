#include "base/line_splitter.h"

#include <utility>

namespace mcpd {

std::optional<LineSplitter::Line> LineSplitter::next() {
  if (std::exchange(handed_out_, false)) std::string().swap(partial_);
  while (!unread_.empty()) {
    const size_t newline = unread_.find('\n');
    const bool complete = newline != std::string_view::npos;
    std::string_view piece = unread_.substr(0, newline);
    unread_.remove_prefix(piece.size() + (complete ? 1 : 0));

    if (skipping_) {
      skipping_ = !complete;
      continue;
    }
    if (partial_.size() + piece.size() > max_line_) {
      partial_ += piece.substr(0, max_line_ - partial_.size());
      skipping_ = !complete;
      handed_out_ = true;
      return Line{.text = partial_, .too_long = true};
    }
    if (!complete || !partial_.empty()) piece = partial_ += piece;
    if (complete) {
      handed_out_ = true;
      if (piece.ends_with('\r')) piece.remove_suffix(1);
      return Line{.text = piece};
    }
  }
  return std::nullopt;
}

}  // namespace mcpd
