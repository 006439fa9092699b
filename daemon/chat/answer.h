#pragma once

#include "daemon/chat/backend.h"
#include "daemon/chat/conversation.h"
#include "daemon/chat/printer.h"

namespace mcpd::chat {

using OnText = std::function<void(Printer::Channel, std::string_view)>;

struct Question {
  std::string model;
  json::array messages;
  bool can_approve = true;
};

// Streams one answer into `on_text` and `answer`, which keeps what came before any failure.
Task<> get_answer(Backend& backend, Question question, OnText on_text, Answer& answer);

}  // namespace mcpd::chat
