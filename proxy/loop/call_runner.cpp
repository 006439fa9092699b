#include "proxy/loop/call_runner.h"

#include <boost/scope/scope_exit.hpp>

#include "proxy/loop/activity.h"
#include "proxy/loop/stopwatch.h"

namespace mcpd::loop {
namespace {

using Outcome = mcp::Reply::Outcome;

constexpr auto progress_interval = std::chrono::seconds(2);
// Keeps the lines of a long call within bounds, even for a client that does not read them.
constexpr int max_progress_lines = 100;

std::string_view name_of(Outcome outcome, bool failed) {
  if (outcome == Outcome::unavailable) return "unavailable";
  if (outcome == Outcome::timed_out) return "timeout";
  if (outcome == Outcome::lost) return "lost";
  return failed ? "error" : "done";
}

}  // namespace

Task<> CallRunner::run() {
  std::vector<Task<>> tasks;
  tasks.push_back(reference_.empty()
                      ? run_in_order()
                      : context_.services.memory.exclusively(reference_, run_in_order()));
  tasks.push_back(flush_reports());
  return all(std::move(tasks));
}

// Neighbouring read-only calls run together; any other runs alone.
Task<> CallRunner::run_in_order() {
  const Calls& calls = context_.turn.calls();
  std::vector<Task<>> reads;
  for (size_t position = 0; position < calls.size(); ++position) {
    if (calls[position].step != Call::Step::run) continue;
    if (calls[position].is_read_only()) {
      reads.push_back(run_once(position));
      continue;
    }
    co_await all(std::exchange(reads, {}));
    co_await run_once(position);
  }
  co_await all(std::move(reads));
  finished_ = true;
  changed_.notify();
}

// Apart from the calls, so that a slow reader holds none of them up.
Task<> CallRunner::flush_reports() {
  while (unflushed_ || !finished_) {
    if (std::exchange(unflushed_, false)) {
      co_await context_.sink.flush();
    } else {
      co_await changed_.wait();
    }
  }
}

void CallRunner::report(std::string_view line) {
  context_.narrator.report(line);
  unflushed_ = true;
  changed_.notify();
}

void CallRunner::audit(const Call& call, std::string_view outcome, Clock::duration duration) {
  log::debug("call {}: {}, {}", call.path(), call.decision, outcome);
  context_.services.audit.write({context_.caller, context_.report.model, call, outcome, duration},
                                context_.settings);
}

Task<> CallRunner::run_once(size_t position) {
  Call& call = context_.turn.calls()[position];
  if (reference_.empty()) co_return co_await send(call);

  using State = Stores::Claim::State;
  Memory& memory = context_.services.memory;
  Stores::Claim claim = co_await memory.claim(reference_, position);
  if (claim.state == State::granted) {
    co_await send(call);
    memory.keep_result(reference_, position, call.result);
  } else if (claim.state == State::already_started) {
    context_.turn.note_started(call);
    call.result = result_or_unknown(std::move(claim.result));
    call.step = Call::Step::nothing;
    report(activity::not_run(call.path(), "it was started before"));
  } else {
    call.refuse("cannot_record", "Not run: the daemon could not record its start on disk.");
    audit(call, "not_run");
    report(activity::not_run(call.path(), call.decision));
  }
}

Task<> CallRunner::send(Call& call) {
  Stopwatch watch(context_.report, context_.turn_start,
                  {.server = call.server, .tool = call.tool, .outcome = "cancelled"});
  const boost::scope::scope_exit always([&] { audit(call, watch.span.outcome, watch.elapsed()); });
  report(activity::started(call.path()));
  context_.turn.note_started(call);

  auto on_progress = [this, &call, next = Clock::now(),
                      lines = 0](const mcp::Progress& progress) mutable {
    if (Clock::now() < next || lines == max_progress_lines) return;
    ++lines;
    next = Clock::now() + progress_interval;
    report(activity::progressed(call.path(), progress));
  };
  const mcp::Reply reply = co_await context_.services.pool.call_tool(
      call.server, call.tool, call.arguments, std::move(on_progress));

  if (reply.outcome == Outcome::unavailable) context_.turn.note_undelivered(call);
  call.result = tools::describe(reply, context_.vision);
  call.step = Call::Step::nothing;
  watch.span.outcome = name_of(reply.outcome, call.result.failed);
  report(activity::ended(call.path(), watch.span.outcome, watch.elapsed()));
}

}  // namespace mcpd::loop
