#include "mcp/supervisor.h"

#include "base/log.h"
#include "base/secrets.h"
#include "base/text.h"
#include "mcp/requests.h"

namespace mcpd::mcp {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;
using Outcome = Reply::Outcome;

// How long chats wait for a new server.
constexpr auto settle_time = 5s;
// The least time allowed for each; a longer `timeout` applies instead. At its first start a command
// may be downloading itself, and npx does not recover from being stopped in the middle of that.
constexpr milliseconds min_install_time = 10min;
constexpr milliseconds min_start_time = 1min;
constexpr milliseconds min_check_time = 5s;
constexpr auto check_interval = 5min;
// However often chats ask for a failed server.
constexpr auto min_retry_interval = 15s;

std::string in_seconds(milliseconds time) {
  return fmt::format("{} s", std::chrono::duration<double>(time).count());
}

std::string_view name_of(Wire wire) {
  return wire == Wire::stdio ? "stdio" : wire == Wire::http ? "http" : "sse";
}

}  // namespace

// Counts a call for as long as it is under way.
class Supervisor::Demand {
 public:
  explicit Demand(Supervisor& owner) : owner_(owner) { count(1); }
  ~Demand() { count(-1); }

 private:
  void count(int change) {
    owner_.calls_ += change;
    owner_.last_used_ = Clock::now();
    if (owner_.server_.lazy || owner_.retiring_) owner_.changed_.notify();
  }

  Supervisor& owner_;
};

Supervisor::Supervisor(Commons& commons, config::Server server,
                       std::shared_ptr<Supervisor> predecessor)
    : commons_(commons),
      server_(std::move(server)),
      connector_(server_.launch, commons.watcher, commons.on_input,
                 [this] {
                   in_doubt_ = true;
                   changed_.notify();
                 }),
      settle_by_(Clock::now() + settle_time) {
  if (!server_.launch.problem.empty()) {
    on_failure(server_.launch.problem, {.failed = true});
  }
  job_ = Job(commons.executor, run(std::move(predecessor)));
}

Status Supervisor::status() const {
  return {.name = server_.name,
          .state = state_,
          .reason = reason_,
          .last_stderr = connector_.output().lines(),
          .restarts = restarts_,
          .transport = std::string(name_of(connector_.wire())),
          .protocol = connector_.agreement().version};
}

void Supervisor::update(const config::Server& server) {
  if (server.lazy && !server_.lazy && catalog_) commons_.store.save(server, *catalog_);
  if (server != server_) commons_.offerings.reset();
  server_ = server;
  retry_at_ = Clock::now();
  changed_.notify();
}

void Supervisor::nudge() {
  if (state_ != State::failed || retry_at_ <= entered_at_ + min_retry_interval) return;
  retry_at_ = entered_at_ + min_retry_interval;
  changed_.notify();
}

bool Supervisor::settled() const { return state_ != State::starting || Clock::now() >= settle_by_; }

Task<> Supervisor::settle() {
  while (!settled()) co_await changed_.wait_until(settle_by_);
}

void Supervisor::retire() {
  retiring_ = true;
  changed_.notify();
}

void Supervisor::stop() {
  stopping_ = true;
  changed_.notify();
}

// The server's life

Task<> Supervisor::run(std::shared_ptr<Supervisor> predecessor) {
  co_await sleep_for(0s);  // whoever configures the pool does not wait for a fork
  if (predecessor) co_await predecessor->join();
  predecessor.reset();
  if (!server_.launch.problem.empty()) co_return;

  if (server_.lazy) {
    if (auto known = co_await commons_.store.load(server_)) {
      catalog_ = std::make_shared<const Catalog>(std::move(*known));
      commons_.offerings.reset();
    }
  }
  while (!dismissed()) {
    if (may_rest()) {
      enter(State::idle);
      while (may_rest() && !dismissed()) co_await changed_.wait();
    } else {
      co_await run_once();
    }
  }
  reason_ = "it was stopped";
  enter(State::failed);
}

Task<> Supervisor::run_once() {
  enter(State::starting);
  const auto uptime = [this] { return state_ == State::ready ? Clock::now() - entered_at_ : 0s; };
  RestartPolicy::Duration delay{};
  try {
    co_await race(serve(), until_dismissed());
    enter(State::idle);
  } catch (const NeedsUser& error) {
    delay = on_failure(error.what(), policy_.on_needs_user());
  } catch (const Error& error) {
    delay = on_failure(error.what(), policy_.on_crash(uptime()));
  }
  retry_at_ = Clock::now() + delay;
  co_await connector_.disconnect();
  while (Clock::now() < retry_at_ && !dismissed()) co_await changed_.wait_until(retry_at_);
  if (delay > 0s) ++restarts_;
}

// Returns when a lazy server has been idle for long enough, and throws when a server fails.
Task<> Supervisor::serve() {
  const bool may_install = !server_.launch.url && connector_.agreement().version.empty();
  const auto limit = std::max(server_.timeout, may_install ? min_install_time : min_start_time);
  if (!co_await within(limit, start()))
    throw Error("it did not start within {}", in_seconds(limit));
  log::info("server {} is ready with {}", server_.name,
            counted(std::ssize(catalog_->tools), "tool"));
  reason_.clear();
  enter(State::ready);

  Session& session = *connector_.session();
  std::vector<Task<>> duties;
  duties.push_back(session.until_ended());
  duties.push_back(subscribe(session, connector_.agreement()));
  duties.push_back(keep_checking());
  co_await race(all(std::move(duties)), until_unneeded());
}

Task<> Supervisor::start() {
  co_await connector_.connect();
  in_doubt_ = false;
  auto catalog = co_await fetch_catalog(*connector_.session(), connector_.agreement());
  if (!catalog) throw Error("{}", catalog.error());
  offer(std::move(*catalog));
}

// Listing again both follows changes and shows that the server lives: not all answer a ping.
Task<> Supervisor::keep_checking() {
  for (auto pause = 50ms;; pause = std::min<milliseconds>(2 * pause, 10s)) {
    const auto last = Clock::now();
    while (!in_doubt_ && co_await changed_.wait_until(last + check_interval)) continue;
    // Changes come in bursts, and a server may announce one whenever it is asked.
    if (Clock::now() - last > 1s) pause = 50ms;
    co_await sleep_for(pause);
    in_doubt_ = false;

    // A busy server gets as long as the calls that are ahead of the check.
    const milliseconds limit = std::max(server_.timeout, min_check_time);
    auto catalog =
        co_await within(limit, fetch_catalog(*connector_.session(), connector_.agreement()));
    if (!catalog) throw Error("it stopped answering for {}", in_seconds(limit));
    if (*catalog) offer(std::move(**catalog));
  }
}

Task<> Supervisor::until_unneeded() {
  for (;;) {
    const auto deadline = may_rest() ? std::max(last_used_, entered_at_) + server_.idle_timeout
                                     : Clock::time_point::max();
    // A lazy server that ran only to show its catalog need not stay.
    if (may_rest() && (last_used_ == Clock::time_point() || Clock::now() >= deadline)) break;
    co_await changed_.wait_until(deadline);
  }
  enter(State::idle);  // at once, so that no call slips in while the duties unwind
}

Task<> Supervisor::until_dismissed() {
  while (!dismissed()) co_await changed_.wait();
}

RestartPolicy::Duration Supervisor::on_failure(std::string_view reason,
                                               RestartPolicy::Verdict verdict) {
  // A server that keeps failing in the same way is mentioned once.
  if (const std::string said = excerpt(reason); said != std::exchange(reason_, said)) {
    const auto lines = connector_.output().lines();
    log::warn("server {}: {}{}", server_.name, reason_,
              lines.empty() ? "" : "; its last output: " + lines.back());
  }
  if (state_ != State::ready) ++failed_starts_;
  if (verdict.failed) offer(std::nullopt);
  enter(verdict.failed ? State::failed : State::backing_off);
  return verdict.delay;
}

void Supervisor::enter(State state) {
  if (state == state_) return;
  // To a call that still waits, a server that was stopped has failed. To the log it has not.
  const bool stopped = state == State::failed && dismissed();
  log::debug("server {} is {}", server_.name, stopped ? "stopped" : to_string(state));
  state_ = state;
  entered_at_ = Clock::now();
  settle_by_ = {};
  changed_.notify();
}

void Supervisor::offer(std::optional<Catalog> catalog) {
  if (catalog_ ? *catalog_ == catalog : !catalog) return;
  catalog_ = catalog ? std::make_shared<const Catalog>(std::move(*catalog)) : nullptr;
  commons_.offerings.reset();
  if (catalog_ && server_.lazy) commons_.store.save(server_, *catalog_);
}

// Calls

Task<Reply> Supervisor::call(Request request) {
  const Demand demand(*this);
  const milliseconds limit = server_.timeout;
  Reply reply{.outcome = Outcome::unavailable};
  request.refused_input = &reply.problem;
  const auto failed = [&](Outcome outcome, std::string_view what) {
    const std::string said =
        fmt::format("The server \"{}\" {} {}", server_.name, what, reply.problem);
    return Reply{.outcome = outcome, .problem = excerpt(said)};
  };
  try {
    if (co_await within(limit, deliver(request, reply))) co_return reply;
    if (reply.outcome == Outcome::unavailable) {
      throw Unsent("it was not ready within {}", in_seconds(limit));
    }
    co_return failed(Outcome::timed_out,
                     fmt::format("timed out after {}, and was told to cancel. The call may or may "
                                 "not have taken effect.",
                                 in_seconds(limit)));
  } catch (const Unsent& error) {
    co_return failed(Outcome::unavailable,
                     fmt::format("is unavailable: {}. The call did not run.", error.what()));
  } catch (const Error& error) {
    co_return failed(Outcome::lost, fmt::format("failed during the call: {}. The call may or may "
                                                "not have taken effect.",
                                                error.what()));
  }
}

// Keeps `reply.outcome` at what it should be if time runs out.
Task<> Supervisor::deliver(const Request& request, Reply& reply) {
  std::optional<Answer> answer;
  for (bool first = true; !answer; first = false) {
    reply.outcome = Outcome::unavailable;
    co_await until_ready();
    reply.outcome = Outcome::timed_out;
    const auto session = connector_.session();
    const auto catalog = catalog_;
    try {
      answer = co_await perform(*session, *catalog, request);
    } catch (const SessionExpired&) {
      if (!first) throw;
    }
  }
  if (!*answer && answer->error().http_status >= 500) throw Error("{}", answer->error().message);
  policy_.on_answer();
  reply.outcome = *answer ? Outcome::answered : Outcome::rejected;
  if (*answer) {
    reply.result = std::move(**answer);
  } else {
    reply.problem = excerpt(fmt::format("{}\n{}", answer->error().message, reply.problem));
  }
}

// Waits through one attempt to start, at most.
Task<> Supervisor::until_ready() {
  const int failed_before = failed_starts_;
  while (state_ != State::ready || !connector_.session()->alive()) {
    if (state_ == State::failed || failed_starts_ != failed_before) throw Unsent("{}", reason_);
    co_await changed_.wait();
  }
}

}  // namespace mcpd::mcp
