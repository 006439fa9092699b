#include "mcp/handshake.h"

#include <gmock/gmock.h>

namespace mcpd::mcp {
namespace {

using ::testing::HasSubstr;
using enum Handshake::Step;

Answer discovered(std::string_view version = modern_version) {
  return json::object{{"supportedVersions", json::array{version}}, {"instructions", "Be brief."}};
}

Answer initialized(std::string_view version = "2025-06-18") {
  return json::object{{"protocolVersion", version}};
}

Answer refused(int64_t code, int http_status = 0) {
  return std::unexpected(Fault{.code = code, .message = "no", .http_status = http_status});
}

Answer supports_only(std::string_view version) {
  return std::unexpected(
      Fault{.code = Fault::unsupported_version, .data = {{"supported", json::array{version}}}});
}

TEST(Handshake, AModernServerNeedsOneRequest) {
  Handshake handshake({});
  EXPECT_EQ(handshake.on_connected(), glance);
  EXPECT_EQ(handshake.on_answer(discovered()), agreed);
  EXPECT_EQ(handshake.agreement().version, modern_version);
  EXPECT_EQ(handshake.agreement().instructions, "Be brief.");
}

TEST(Handshake, EveryLegacyAnswerToTheProbeLeadsToInitialize) {
  for (const Answer& answer : {refused(-32601), refused(-32602), refused(0, 404), refused(0, 500),
                               Answer(), supports_only("2025-11-25")}) {
    Handshake handshake({.wire = Wire::http});
    EXPECT_EQ(handshake.on_connected(), discover);
    EXPECT_EQ(handshake.on_answer(answer), initialize);
    EXPECT_EQ(handshake.on_answer(initialized()), agreed);
    EXPECT_TRUE(handshake.acquaintance().legacy);
  }
}

TEST(Handshake, ASlowModernServerIsAskedAgain) {
  Handshake handshake({});
  handshake.on_connected();
  EXPECT_EQ(handshake.on_silence(), initialize);
  EXPECT_EQ(handshake.on_answer(supports_only(modern_version)), discover);
  EXPECT_EQ(handshake.on_answer(discovered()), agreed);
}

TEST(Handshake, AServerThatDiesOfTheProbeIsStartedOnceMoreWithoutIt) {
  Handshake handshake({});
  handshake.on_connected();
  handshake.on_silence();
  EXPECT_EQ(handshake.on_loss("it exited"), reconnect);
  EXPECT_EQ(handshake.on_connected(), initialize);
  EXPECT_EQ(handshake.on_loss("it exited again"), failed);
  EXPECT_EQ(handshake.failure(), "it exited again");
}

TEST(Handshake, AServerThatHasBecomeModernIsNoticed) {
  Handshake handshake({.legacy = true});
  EXPECT_EQ(handshake.on_connected(), initialize);
  EXPECT_EQ(handshake.on_answer(refused(-32601)), discover);
  EXPECT_EQ(handshake.on_answer(discovered()), agreed);
  EXPECT_FALSE(handshake.acquaintance().legacy);
}

TEST(Handshake, AnAddressThatTakesNoPostIsTriedAsAnEventStream) {
  Handshake handshake({.wire = Wire::http});
  handshake.on_connected();
  handshake.on_answer(refused(0, 405));
  EXPECT_EQ(handshake.on_answer(refused(0, 405)), reconnect);
  EXPECT_EQ(handshake.wire(), Wire::sse);
  EXPECT_EQ(handshake.on_connected(), initialize);
  EXPECT_EQ(handshake.on_loss("no stream"), failed);
  EXPECT_THAT(handshake.failure(), HasSubstr("refused"));
  EXPECT_EQ(handshake.acquaintance().wire, Wire::http);
}

TEST(Handshake, AnUnknownRevisionIsNamed) {
  Handshake handshake({});
  handshake.on_connected();
  EXPECT_EQ(handshake.on_answer(supports_only("2030-01-01")), failed);
  EXPECT_THAT(handshake.failure(), HasSubstr("2030-01-01"));
}

// Every sequence of replies, to a depth that no handshake may reach.
void expect_an_end(const Handshake& handshake, Handshake::Step step, int steps_left) {
  if (step == agreed || step == failed) return;
  ASSERT_GT(steps_left, 0);
  const auto branch = [&](const auto& event) {
    Handshake next = handshake;
    const auto next_step = event(next);
    expect_an_end(next, next_step, steps_left - 1);
  };
  if (step == reconnect) return branch([](Handshake& it) { return it.on_connected(); });
  if (step == glance) branch([](Handshake& it) { return it.on_silence(); });
  branch([](Handshake& it) { return it.on_loss("gone"); });
  for (const Answer& answer : {Answer(), discovered(), initialized(), refused(-32601),
                               refused(0, 404), supports_only(modern_version)}) {
    branch([&](Handshake& it) { return it.on_answer(answer); });
  }
}

TEST(Handshake, EndsWhateverTheServerDoes) {
  for (const Wire wire : {Wire::stdio, Wire::http, Wire::sse}) {
    for (const bool legacy : {false, true}) {
      expect_an_end(Handshake({.wire = wire, .legacy = legacy}), reconnect, 12);
    }
  }
}

}  // namespace
}  // namespace mcpd::mcp
