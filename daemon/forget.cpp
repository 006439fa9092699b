#include "daemon/commands.h"
#include "proxy/loop/loop.h"

namespace mcpd::commands {

int forget(const config::Environment& environment) {
  loop::forget_conversations(environment.state_folder());
  fmt::println("No conversation is stored any more.");
  return 0;
}

}  // namespace mcpd::commands
