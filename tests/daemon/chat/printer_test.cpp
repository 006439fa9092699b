#include "daemon/chat/printer.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "base/text.h"

namespace mcpd::chat {
namespace {

using enum Printer::Channel;
using Pieces = std::vector<std::pair<Printer::Channel, std::string>>;

std::string printed(const Pieces& pieces) {
  Printer printer;
  std::string out;
  for (const auto& [channel, text] : pieces) out += printer.add(channel, text);
  return out + printer.finish();
}

TEST(Printer, SetsThinkingCloseAndApartFromTheAnswer) {
  EXPECT_EQ(printed({{thinking, "\nhm\n\nran\n\n"}, {content, "\n\nOne\n\n\ttwo\r\n\n"}}),
            "hm\nran\n\nOne\n\n\ttwo\n");
  EXPECT_EQ(printed({{content, "a"}, {thinking, "\n"}, {content, "b"}}), "a\n\nb\n");
  EXPECT_EQ(printed({{content, "\n"}}), "");
}

TEST(Printer, WritesTextAsSoonAsItIsWhole) {
  Printer printer;
  EXPECT_EQ(printer.add(content, "caf\xC3"), "caf");
  EXPECT_EQ(printer.add(content, "\xA9\n"), "é\n");
  EXPECT_EQ(printer.add(content, "\xC2"), "");
  EXPECT_EQ(printer.add(content,
                        "\x9B"
                        "2J\xE2\x80"),
            "\\u009b2J");
  EXPECT_EQ(printer.finish(), "\uFFFD\n");
}

std::string troublesome_text() {
  const auto parts = *rc::gen::container<std::vector<std::string>>(rc::gen::element<std::string>(
      "a", "\n", "\r", "\t", "\x1b", "é", "😀", "\u009b", "\u202e", "\xC2", "\x9B", "\xF0\x9F"));
  return fmt::to_string(fmt::join(parts, ""));
}

RC_GTEST_PROP(Printer, IsSafeAndTheSameHoweverTheStreamIsCut, ()) {
  const std::string text = troublesome_text();
  Pieces pieces;
  for (size_t at = 0; at < text.size(); at += pieces.back().second.size()) {
    pieces.emplace_back(content, text.substr(at, *rc::gen::inRange<size_t>(1, 5)));
  }
  const std::string out = printed(pieces);
  RC_ASSERT(out == printed({{content, text}}));
  RC_ASSERT(out == printable(out, "\n\t"));
}

}  // namespace
}  // namespace mcpd::chat
