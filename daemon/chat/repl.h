#pragma once

#include "daemon/chat/models.h"

namespace mcpd::chat {

// Chats on the terminal until the user leaves.
Task<> converse(Backend& backend, Model model);

}  // namespace mcpd::chat
