#pragma once

#include <filesystem>

#include "base/worker.h"

namespace mcpd::chat {

// Reads lines from the terminal, with editing and history. It waits for keys on a thread of its
// own, so that a daemon in this process goes on looking after its servers.
class Editor {
 public:
  // libedit redraws after Ctrl-Z or a resize only if the signal interrupts its own read. To be
  // called before any thread starts, so that no other takes those signals.
  static void reserve_signals();

  // With an empty `history_file`, the history ends with the chat.
  explicit Editor(std::filesystem::path history_file);
  ~Editor();

  // Nothing means Ctrl-D. Ctrl-C throws Interrupted. The wait must not be cancelled.
  Task<std::optional<std::string>> read(std::string prompt);
  // The same for the reply to a question: what was typed before it was asked does not count, and
  // the reply stays out of the history.
  Task<std::optional<std::string>> read_reply(std::string prompt);

 private:
  class Libedit;
  std::unique_ptr<Libedit> libedit_;
  Worker worker_;
};

}  // namespace mcpd::chat
