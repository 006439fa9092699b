#include <csignal>

#include "base/line_splitter.h"
#include "base/text.h"
#include "mcp/output_tail.h"
#include "mcp/process.h"
#include "mcp/transport.h"
#include "mcp/watcher.h"

namespace mcpd::mcp {
namespace {

using namespace std::chrono_literals;

constexpr size_t read_bytes = 64 * 1024;
// After output that is not a message, and amid very many: a server that floods waits, not the
// chats.
constexpr auto noise_pause = 10ms;
constexpr int lines_between_pauses = 500;
// Exit, the last answer and the last complaint reach us in any order.
constexpr auto last_words = 200ms;
// How long a server may take to leave once its input has closed, and again after SIGTERM.
constexpr auto exit_grace = 1s;
// How long its children may outlive it. Short, since a restart waits for them.
constexpr auto orphan_grace = 300ms;
constexpr auto kill_grace = 100ms;
// Even SIGKILL fails on a child that runs under sudo, or hangs on a disk.
constexpr auto reap_grace = 5s;

class StdioTransport final : public Transport {
 public:
  StdioTransport(const Executor& executor, const config::Launch& launch, Receiver& receiver,
                 Watcher& watcher, OutputTail& tail)
      : receiver_(receiver), watcher_(watcher), tail_(tail), process_(executor, launch) {
    watcher_.watch(group_);
    reader_ = Job(executor, read_messages());
    error_reader_ = Job(executor, read_errors());
    writer_ = Job(executor, write_messages());
    reaper_ = Job(executor, reap());
  }

  Task<> run() override {
    while (ending_.empty()) co_await changed_.wait();
    co_await within(last_words, join_readers());
    throw Error("it {}", ending_);
  }

  Task<std::optional<Fault>> send(const json::object& message, http::Headers) override {
    if (!ending_.empty()) throw Unsent("it {}", ending_);
    if (unwritten_.size() > max_message_bytes) throw Unsent("it is not reading its input");
    append_json(unwritten_, message);
    unwritten_ += '\n';
    changed_.notify();
    co_return std::nullopt;
  }

  Task<> close() override {
    process_.close_input();
    co_await within(exit_grace, reaper_.join());
    signal_group(SIGTERM);
    signal_group(SIGCONT);
    co_await within(exit_grace, reaper_.join());
    co_await within(orphan_grace, group_gone());
    signal_group(SIGKILL);
    if (!co_await within(reap_grace, reaper_.join())) process_.abandon();
    co_await within(kill_grace, group_gone());
    watcher_.forget(group_);
    for (Job* job : {&reader_, &error_reader_, &writer_, &reaper_}) {
      job->cancel();
      co_await job->join();
    }
  }

 private:
  Task<> read_messages() {
    std::string buffer(read_bytes, '\0');
    LineSplitter lines(max_message_bytes);
    size_t since_line = 0;
    while (const size_t size = co_await process_.read_some(Process::Output::standard, buffer)) {
      since_line += size;
      bool noisy = since_line > max_message_bytes;
      lines.feed({buffer.data(), size});
      for (int count = 1; const auto line = lines.next(); ++count) {
        since_line = 0;
        noisy |= !deliver(*line);
        if (count % lines_between_pauses == 0) co_await sleep_for(noise_pause);
      }
      if (noisy) co_await sleep_for(noise_pause);
    }
    end("closed its output");
  }

  // Returns whether the line held a message.
  bool deliver(LineSplitter::Line line) {
    if (line.too_long) {
      receiver_.on_oversized(line.text);
      return false;
    }
    if (line.text.contains('{')) {
      auto messages = parse_messages(line.text);
      for (auto& message : messages) receiver_.on_message(std::move(message));
      if (!messages.empty()) return true;
    }
    tail_.append(line.text);
    tail_.append("\n");
    return false;
  }

  Task<> read_errors() {
    std::string buffer(read_bytes, '\0');
    while (const size_t size = co_await process_.read_some(Process::Output::error, buffer)) {
      tail_.append({buffer.data(), size});
      co_await sleep_for(noise_pause);
    }
  }

  // One writer, so that a cancelled call never leaves half a line.
  Task<> write_messages() {
    for (bool open = true; open;) {
      while (unwritten_.empty()) co_await changed_.wait();
      const std::string bytes = std::exchange(unwritten_, {});
      open = co_await process_.write(bytes);
    }
    end("closed its input");
  }

  Task<> reap() {
    ending_ = co_await process_.wait();
    changed_.notify();
  }

  Task<> join_readers() {
    for (Job* job : {&reaper_, &reader_, &error_reader_}) co_await job->join();
  }

  // Nothing announces the end of a process that is not our own child.
  Task<> group_gone() {
    while (signal_group(0)) co_await sleep_for(10ms);
  }

  // Returns whether anyone was there. An empty group's id may be reused, so it is left alone.
  bool signal_group(int number) {
    group_alive_ = group_alive_ && kill(-group_, number) == 0;
    return group_alive_;
  }

  void end(std::string_view how) {
    if (ending_.empty()) ending_ = how;
    changed_.notify();
  }

  Receiver& receiver_;
  Watcher& watcher_;
  OutputTail& tail_;
  Process process_;
  int group_ = process_.id();
  bool group_alive_ = true;
  std::string unwritten_;
  std::string ending_;
  Signal changed_;
  Job reader_;
  Job error_reader_;
  Job writer_;
  Job reaper_;
};

}  // namespace

std::unique_ptr<Transport> open_stdio(const Executor& executor, const config::Launch& launch,
                                      Receiver& receiver, Watcher& watcher, OutputTail& tail) {
  return std::make_unique<StdioTransport>(executor, launch, receiver, watcher, tail);
}

}  // namespace mcpd::mcp
