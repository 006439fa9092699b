#include "mcp/watcher.h"

#include <csignal>
#include <iostream>
#include <thread>

#include <fmt/ranges.h>

#include "base/log.h"
#include "mcp/process.h"

namespace mcpd::mcp {

Watcher::Watcher(Executor executor, std::filesystem::path self)
    : executor_(std::move(executor)), self_(std::move(self)) {}

Watcher::~Watcher() = default;

void Watcher::watch(int group) {
  groups_.insert(group);
  tell(fmt::format("{}\n", group));
}

void Watcher::forget(int group) {
  if (groups_.erase(group) > 0) tell(fmt::format("{}\n", -group));
}

void Watcher::tell(std::string_view line) {
  if (process_ && process_->write_now(line)) return;
  process_.reset();
  if (groups_.empty()) return;
  try {
    process_ =
        std::make_unique<Process>(executor_, config::Launch{.command = self_, .args = {"watcher"}});
    process_->write_now(fmt::format("{}\n", fmt::join(groups_, "\n")));
  } catch (const Error& error) {
    log::warn("servers would outlive a kill of this program: {}", error.what());
  }
}

int run_watcher() {
  // What is aimed at the daemon by name reaches this process too.
  for (const int number : {SIGHUP, SIGINT, SIGTERM}) std::signal(number, SIG_IGN);

  std::set<int> groups;
  for (int id = 0; std::cin >> id;) {
    if (id > 1) groups.insert(id);  // to `kill`, group 1 means every process
    if (id < 0) groups.erase(-id);
  }

  const auto signal_all = [&](int number) {
    std::erase_if(groups, [&](int group) { return kill(-group, number) != 0; });
  };
  signal_all(SIGTERM);
  for (int round = 0; round < 20 && !groups.empty(); ++round) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    signal_all(SIGCONT);
  }
  signal_all(SIGKILL);
  return 0;
}

}  // namespace mcpd::mcp
