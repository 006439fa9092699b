#include "mcp/restart_policy.h"

#include <gmock/gmock.h>

namespace mcpd::mcp {
namespace {

using namespace std::chrono_literals;

TEST(RestartPolicy, ACrashLoopStartsFastAndThenCostsNextToNothing) {
  RestartPolicy policy;
  auto verdict = policy.on_crash(0s);
  EXPECT_LT(verdict.delay, 500ms);
  EXPECT_FALSE(verdict.failed);
  int starts = 0;
  for (auto time = verdict.delay; time < 24h; time += verdict.delay) {
    verdict = policy.on_crash(1s);
    ++starts;
  }
  EXPECT_LT(starts, 160);
  EXPECT_TRUE(verdict.failed);
}

TEST(RestartPolicy, AHealthySpellOrAnAnswerClearsTheRecord) {
  RestartPolicy policy;
  const auto first = policy.on_crash(0s);
  EXPECT_TRUE(policy.on_needs_user().failed);
  EXPECT_EQ(policy.on_crash(1h), first);
  EXPECT_GT(policy.on_crash(0s).delay, first.delay);
  policy.on_answer();
  EXPECT_EQ(policy.on_crash(0s), first);
}

}  // namespace
}  // namespace mcpd::mcp
