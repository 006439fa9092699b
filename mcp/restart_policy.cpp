#include "mcp/restart_policy.h"

#include <algorithm>
#include <array>

namespace mcpd::mcp {
namespace {

using namespace std::chrono_literals;

constexpr std::array<RestartPolicy::Duration, 8> delays = {100ms, 500ms, 2s,   5s,
                                                           15s,   1min,  3min, 10min};
constexpr int crashes_until_failed = 5;
constexpr auto healthy_uptime = 1min;

}  // namespace

RestartPolicy::Verdict RestartPolicy::on_crash(Duration uptime) {
  if (uptime >= healthy_uptime) crashes_ = 0;
  crashes_ = std::min(crashes_ + 1, static_cast<int>(delays.size()));
  return {.delay = delays[crashes_ - 1], .failed = crashes_ >= crashes_until_failed};
}

RestartPolicy::Verdict RestartPolicy::on_needs_user() {
  crashes_ = std::max(crashes_, crashes_until_failed);
  return on_crash({});
}

}  // namespace mcpd::mcp
