#include "mcp/output_tail.h"

#include <gmock/gmock.h>

#include "base/secrets.h"

namespace mcpd::mcp {
namespace {

using ::testing::ElementsAre;

TEST(OutputTail, ShowsTheLastLinesAsPlainText) {
  OutputTail tail;
  for (int line = 1; line <= 10'000; ++line) tail.append(std::to_string(line) + "\n");
  tail.append("\x1b[2J\xff");
  const auto lines = tail.lines();
  ASSERT_EQ(lines.size(), 20);
  EXPECT_EQ(lines.front(), "9982");
  EXPECT_EQ(lines.back(), "\\u001b[2J\uFFFD");
}

TEST(OutputTail, NoCutLeavesPartOfASecret) {
  const std::string secret = "QQQQQQQQQQQQ";
  keep_secret(secret);
  for (size_t shift = 0; shift < secret.size(); ++shift) {
    OutputTail tail;
    for (int count = 0; count < 2000; ++count) tail.append(secret);
    tail.append(std::string(shift, '.') + "\nkey QQQQQ");
    tail.append("QQQQQQQ\n");
    EXPECT_THAT(tail.lines(), ElementsAre("key [secret]"));
  }
}

}  // namespace
}  // namespace mcpd::mcp
