#pragma once

#include "base/async.h"
#include "proxy/loop/history.h"

namespace mcpd::loop {

// Adds a span to a turn's report when it goes, however the work ended.
class Stopwatch {
 public:
  Stopwatch(TurnReport& report, Clock::time_point turn_start, TurnReport::Span labels = {})
      : span(std::move(labels)), report_(report), turn_start_(turn_start) {}
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;

  ~Stopwatch() {
    span.start = std::chrono::round<std::chrono::microseconds>(start_ - turn_start_);
    span.duration = std::chrono::round<std::chrono::microseconds>(elapsed());
    report_.spans.push_back(std::move(span));
  }

  Clock::duration elapsed() const { return Clock::now() - start_; }

  TurnReport::Span span;

 private:
  TurnReport& report_;
  Clock::time_point turn_start_;
  Clock::time_point start_ = Clock::now();
};

}  // namespace mcpd::loop
