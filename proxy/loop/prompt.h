#pragma once

#include "config/config.h"
#include "proxy/loop/budget.h"
#include "proxy/loop/request.h"

namespace mcpd::loop {

// How one round differs from another.
struct RoundStyle {
  enum class Aim {
    answer,            // the usual round: words, calls or both
    draft,             // before a formatted answer: unconstrained and unseen, for calls only
    formatted_answer,  // under the request's `format`, which rules out calls
    last_word,         // once rounds or room have run out: no tools, and no calls to imitate
    demanded_call,     // for tool_choice: unseen, with only the tools that would satisfy it
    forced_call,       // the same, under a format that allows nothing else
  };

  Aim aim = Aim::answer;
  bool prompt_mode = false;

  bool is_seen() const { return aim != Aim::draft && !wants_call(); }
  bool has_all_tools() const { return aim != Aim::last_word && !wants_call(); }
  bool wants_call() const { return aim == Aim::demanded_call || aim == Aim::forced_call; }
};

// Writes the body of each round's request to Ollama. While nothing has to give way, each body
// begins like the last, so Ollama's cache holds.
class Prompt {
 public:
  // Takes the request's fields. Everything else is borrowed.
  Prompt(ChatRequest& request, const config::Chat& chat, const Transcript& transcript,
         const tools::Offer& offer);

  bool has_format() const { return !format_.is_null(); }
  // What we add to the system text, but for the offer's notes and declarations.
  int64_t instruction_tokens(RoundStyle style) const;
  // Whether a call of `target` is what tool_choice asks for.
  bool satisfies_choice(const tools::Target& target) const;

  // With `strict`, Ollama refuses a prompt that is too long instead of cutting it.
  std::string body(RoundStyle style, bool strict) const;

 private:
  std::vector<std::string> demanded_declarations() const;
  std::string demand() const;

  const config::Chat& chat_;
  const Transcript& transcript_;
  const tools::Offer& offer_;
  std::string chosen_name_;
  size_t client_tool_count_;
  json::value format_;
  json::value truncate_;
  std::string start_;  // the fields that every round has, without the closing brace
};

}  // namespace mcpd::loop
