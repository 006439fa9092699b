#pragma once

#include <chrono>
#include <string>

#include "proxy/loop/call.h"

// The words of a question in the chat, and of its answer.
namespace mcpd::loop::approval {

inline constexpr auto valid_for = std::chrono::hours(1);

std::string new_reference();

// Asks about the calls whose step is `ask`.
std::string question(const Calls& calls, std::string_view reference);
// The same for scripts.
json::object describe(const Calls& calls, std::string_view reference);

// What closes any Markdown or HTML that the model left open in `text`, and that would hide or
// swallow a question after it.
std::string closers_for(std::string_view text);

struct Found {
  std::string_view before;  // the model's own words
  std::string_view reference;
};

// The question that an assistant message ends with.
std::optional<Found> find_question(std::string_view content);

enum class Answer { other, yes, no, always };

// Only a message that is nothing but an answer counts as one.
Answer read_answer(std::string_view message);

}  // namespace mcpd::loop::approval
