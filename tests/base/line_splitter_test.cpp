#include "base/line_splitter.h"

#include <gmock/gmock.h>

namespace mcpd {
namespace {

TEST(LineSplitter, GivesTheSameLinesHoweverTheStreamIsCut) {
  const std::string_view stream = "one\n\ntwo\r\nfar too long\nexact\nrest";
  for (size_t size = 1; size <= stream.size(); ++size) {
    LineSplitter splitter(5);
    std::vector<std::string> lines;
    for (size_t at = 0; at < stream.size(); at += size) {
      splitter.feed(stream.substr(at, size));
      while (const auto line = splitter.next()) {
        lines.push_back(std::string(line->text) + (line->too_long ? "..." : ""));
      }
    }
    EXPECT_THAT(lines, ::testing::ElementsAre("one", "", "two", "far t...", "exact"));
    EXPECT_EQ(splitter.rest(), "rest");
  }
}

}  // namespace
}  // namespace mcpd
