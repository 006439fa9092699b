#include "proxy/loop/conversation.h"

#include "base/crypto.h"
#include "base/text.h"
#include "proxy/loop/activity.h"
#include "proxy/loop/approval.h"

namespace mcpd::loop {
namespace {

constexpr size_t digest_bytes = 8;
// Two histories that end in this many equal messages are taken to be one chat.
constexpr size_t digests_per_key = 32;

// The forms in which frontends put thinking into the content.
std::string without_thinking(std::string text) {
  static constexpr std::pair<std::string_view, std::string_view> blocks[] = {
      {"<think>", "</think>"},
      {"<thinking>", "</thinking>"},
      {"<details type=\"reasoning\"", "</details>"}};
  for (const auto& [open, close] : blocks) {
    std::string kept;
    std::string_view rest = text;
    while (true) {
      const size_t start = rest.find(open);
      const size_t end = rest.find(close, start);
      if (end == std::string_view::npos) break;
      kept += rest.substr(0, start);
      rest.remove_prefix(end + close.size());
    }
    if (rest.size() < text.size()) text = kept.append(rest);
  }
  return text;
}

// Beside calls the content is left out, since some frontends do not resend it.
std::string digest(std::string_view role, std::string_view content, const json::array& calls) {
  std::string text(calls.empty() ? content : "");
  if (role == "assistant") text = without_thinking(std::move(text));
  std::erase_if(text, [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); });
  for (const JsonView call : calls) {
    text += call["function"]["name"].text();
    text += to_canonical_json(call["function"]["arguments"].object());
  }
  return to_hex(sha256(text.append("\n").append(role)).substr(0, digest_bytes));
}

void strip_activity(json::object& message) {
  for (const char* key : {"content", "thinking"}) {
    const std::string_view text = JsonView(message)[key].text();
    if (activity::appears_in(text)) message[key] = activity::strip(text);
  }
  if (JsonView(message)["thinking"].text().empty()) message.erase("thinking");
}

}  // namespace

Conversation::Conversation(json::array messages, const Caller& caller)
    : scope_(to_hex(sha256(to_json(json::array{caller.credential, caller.user, caller.tool_scope}))
                        .substr(0, 2 * digest_bytes))),
      first_visible_(messages.size()) {
  messages_.reserve(messages.size());
  for (json::value& value : messages) {
    const size_t index = messages_.size();
    Message& message = messages_.emplace_back(std::move(value.as_object()));
    if (message.role() == "system") continue;
    first_visible_ = std::min(first_visible_, index);
    if (message.role() == "user") user_positions_.push_back(index);
    if (message.role() == "assistant") {
      strip_activity(message.object);
      if (const auto found = approval::find_question(message.content())) {
        message.reference = found->reference;
      }
    }
    message.digest =
        digest(message.role(), message.content(), JsonView(message.object)["tool_calls"].array());
  }
}

std::string Conversation::key_with(std::string_view newest, size_t end) const {
  std::string key = scope_ + std::string(newest);
  const size_t full_size = scope_.size() + digests_per_key * 2 * digest_bytes;
  while (end > 0 && key.size() < full_size) key += messages_[--end].digest;
  return key;
}

std::string Conversation::key_of_reply(std::string_view content,
                                       const json::array& client_calls) const {
  return key_with(digest("assistant", content, client_calls), messages_.size());
}

std::string Conversation::binding(size_t index) const {
  const auto after = std::ranges::lower_bound(user_positions_, index);
  return after == user_positions_.begin() ? scope_ : scope_ + messages_[*(after - 1)].digest;
}

}  // namespace mcpd::loop
