#pragma once

#include "config/config.h"
#include "proxy/loop/request.h"

namespace mcpd::loop {

// Whether a frontend is asking for a title, tags, follow-ups or the like, and not a user for an
// answer. Such a request quotes the chat, so with tools it would run them again.
bool is_background(const ChatRequest& request, const config::Chat& chat);

}  // namespace mcpd::loop
