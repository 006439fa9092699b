#include "daemon/commands.h"
#include "proxy/loop/loop.h"

namespace mcpd::commands {

std::filesystem::path chat_history_file(const config::Environment& environment) {
  return environment.state_folder() / "chat_history";
}

int forget(const config::Environment& environment) {
  loop::forget_conversations(environment.state_folder());
  std::filesystem::remove(chat_history_file(environment));
  fmt::println("No conversation is stored any more.");
  return 0;
}

}  // namespace mcpd::commands
