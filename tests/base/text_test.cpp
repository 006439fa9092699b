#include "base/text.h"

#include <gmock/gmock.h>

#include "base/json.h"
#include "base/secrets.h"

namespace mcpd {
namespace {

TEST(Text, CutsOnCharacterBoundaries) {
  EXPECT_EQ(utf8_prefix("a中b", 3), "a");
  EXPECT_EQ(abbreviate("a中b", 4), "a中…");
  EXPECT_EQ(abbreviate("a中b", 5), "a中b");
}

TEST(Text, PrintableTextCannotSteerATerminal) {
  EXPECT_EQ(printable("a\x1b[2J\r\n\u009b\u202e\U000E0041é\xff"),
            "a\\u001b[2J\\u000d\\n\\u009b\\u202e\\udb40\\udc41é\uFFFD");
  EXPECT_EQ(printable("a\n\tb", "\n"), "a\n\\u0009b");
}

TEST(Secrets, OneThatHoldsAnotherIsHiddenWhole) {
  keep_secret("s3cr3t");
  keep_secret("s3cr3t-and-more");
  EXPECT_EQ(redact("a s3cr3t-and-more, a s3cr3t"), "a [secret], a [secret]");
}

TEST(Json, NumbersStayAsPeopleWriteThem) {
  const std::string text = R"({"b":[0.7,-3,18446744073709551615,1e+100],"a":"\"\n"})";
  EXPECT_EQ(to_json(parse_json(text).value()), text);
  EXPECT_EQ(to_canonical_json(parse_json(R"({"b":{},"a":1.0})").value()), R"({"a":1,"b":{}})");
}

}  // namespace
}  // namespace mcpd
