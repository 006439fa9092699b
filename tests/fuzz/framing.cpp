// Lines and events come out the same however the stream is split, and within their limits.

#include "base/event_splitter.h"
#include "tests/fuzz/fuzz.h"

namespace mcpd::fuzz {
namespace {

using Pieces = std::vector<std::string_view>;
using Lines = std::vector<std::pair<std::string, bool>>;

// The plainest way to the same lines. The last is the unfinished rest.
Lines expected_lines(std::string_view text, size_t limit) {
  Lines lines;
  for (bool complete = true; complete;) {
    complete = text.contains('\n');
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(line.size() + (complete ? 1 : 0));
    const bool too_long = line.size() > limit;
    if (complete && !too_long && line.ends_with('\r')) line.remove_suffix(1);
    lines.emplace_back(line.substr(0, limit), too_long);
    if (too_long && !complete) lines.emplace_back("", false);
  }
  return lines;
}

// Each piece is a copy, so that ASan sees a use of it after its time.
Lines lines_of(const Pieces& pieces, size_t limit) {
  Lines lines;
  LineSplitter splitter(limit);
  for (const auto piece : pieces) {
    const std::string copy(piece);
    splitter.feed(copy);
    while (const auto line = splitter.next()) lines.emplace_back(line->text, line->too_long);
  }
  lines.emplace_back(splitter.rest(), false);
  return lines;
}

auto events_of(const Pieces& pieces, size_t limit) {
  std::vector<std::tuple<std::string, std::string, bool, std::string>> events;
  EventSplitter splitter(limit);
  for (const auto piece : pieces) {
    const std::string copy(piece);
    splitter.feed(copy);
    while (const auto event = splitter.next()) {
      require(!event->data.empty() && event->data.size() <= limit && !event->type.empty());
      events.emplace_back(event->type, event->data, event->too_long, splitter.last_id());
    }
  }
  return std::pair(events, splitter.retry());
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view text = as_text(data, size);
  const Pieces pieces = random_pieces(text);
  for (const size_t limit : {size_t{8}, size + 1}) {
    require(lines_of(pieces, limit) == expected_lines(text, limit));
    require(events_of(pieces, limit) == events_of({text}, limit));
  }
  return 0;
}

}  // namespace
}  // namespace mcpd::fuzz
