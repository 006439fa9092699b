#include "base/event_splitter.h"

#include <gmock/gmock.h>

namespace mcpd {
namespace {

using ::testing::ElementsAre;

// Each event as "type:data", with "..." after one that was too long.
std::vector<std::string> read(EventSplitter& splitter, std::string_view stream,
                              size_t piece_size = 1000) {
  std::vector<std::string> events;
  for (size_t at = 0; at < stream.size(); at += piece_size) {
    splitter.feed(stream.substr(at, piece_size));
    while (const auto event = splitter.next()) {
      events.push_back(event->type + ":" + event->data + (event->too_long ? "..." : ""));
    }
  }
  return events;
}

TEST(EventSplitter, GivesTheSameEventsHoweverTheStreamIsCut) {
  const std::string stream =
      "\xEF\xBB\xBF"
      "data: one\n\n"
      ": a comment\n\n"
      "event: endpoint\r\ndata:/here\r\n\r\n"
      "data: two\ndata\nodd: field\ndata:  lines\n\n"
      "event: empty\ndata:\n\n"
      "data: unfinished\n";
  for (size_t size = 1; size <= stream.size(); ++size) {
    EventSplitter splitter(100);
    EXPECT_THAT(read(splitter, stream, size),
                ElementsAre("message:one", "endpoint:/here", "message:two\n\n lines"));
  }
}

TEST(EventSplitter, CutsAnEventPastTheLimitAndGoesOn) {
  EventSplitter splitter(4);
  const std::string long_line = "data: " + std::string(99, 'x') + "\n\n";
  EXPECT_THAT(read(splitter, long_line + "data: abc\ndata: def\ndata: g\n\ndata: fits\n\n"),
              ElementsAre("message:xxxx...", "message:abc\n...", "message:fits"));
}

TEST(EventSplitter, ResumesAfterTheLastWholeEvent) {
  EventSplitter splitter(100);
  read(splitter, "id: 1\nretry: 250\n\nretry: soon\nretry: 5s\nid: 2\ndata: ha");
  splitter.restart();
  EXPECT_THAT(read(splitter, "data: whole\n\n"), ElementsAre("message:whole"));
  EXPECT_EQ(splitter.last_id(), "1");
  EXPECT_EQ(splitter.retry(), std::chrono::milliseconds(250));
}

}  // namespace
}  // namespace mcpd
