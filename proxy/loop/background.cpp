#include "proxy/loop/background.h"

#include "base/text.h"

namespace mcpd::loop {
namespace {

const config::Globs known_patterns = {
    // Open WebUI. Its template for real questions about documents starts the same way, but has no
    // chat history.
    "### Task:*<chat_history>*",
    "Available Tools:*",
    "Your task is to reflect the speaker's likely facial expression*",
    "You have been provided with a set of responses from various models*",
    // LibreChat
    "Provide a concise, 5-word-or-less title*",
    "Analyze this conversation and provide:*",
    // Page Assist
    "Here is the conversation:*[Tt]itle*",
};

}  // namespace

bool is_background(const ChatRequest& request, const config::Chat& chat) {
  if (!request.tools.empty() || request.messages.empty()) return false;
  const JsonView last = request.messages.back();
  const auto is_system = [](JsonView message) { return message["role"].text() == "system"; };
  if (last["role"].text() != "user" ||
      !std::all_of(request.messages.begin(), request.messages.end() - 1, is_system)) {
    return false;
  }
  return any_glob_matches(chat.background_patterns ? *chat.background_patterns : known_patterns,
                          std::string(trim(last["content"].text())));
}

}  // namespace mcpd::loop
