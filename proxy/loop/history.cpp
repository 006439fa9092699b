#include "proxy/loop/history.h"

namespace mcpd::loop {

void History::add(TurnReport report) {
  static constexpr size_t max_recent = 50;
  const auto count = [](Total& total, std::chrono::microseconds duration) {
    ++total.count;
    total.duration += duration;
  };
  count(turns_by_outcome[report.outcome], report.duration);
  for (const auto& span : report.spans) {
    count(span.server.empty() ? rounds : calls_by_server_and_outcome[{span.server, span.outcome}],
          span.duration);
  }
  recent.push_front(std::move(report));
  if (recent.size() > max_recent) recent.pop_back();
}

}  // namespace mcpd::loop
