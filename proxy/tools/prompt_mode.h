#pragma once

#include <span>
#include <string>

#include "base/json.h"
#include "config/config.h"

// Tools for a model whose template has none.
namespace mcpd::tools::prompt_mode {

// The system text that lists the tools and says how to call them.
std::string instructions(std::span<const std::string_view> declarations, const config::Chat& chat);

// An assistant message with its `tool_calls` written into its content.
json::object as_text_calls(const json::object& assistant_message);

// A run of tool messages as one message, in a role that every template renders.
json::object as_text_results(std::span<const json::object* const> tool_messages);

}  // namespace mcpd::tools::prompt_mode
