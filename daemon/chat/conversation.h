#pragma once

#include "base/json.h"
#include "proxy/tools/results.h"

namespace mcpd::chat {

struct Answer {
  std::string content;
  std::string thinking;
  bool asks = false;  // it ends with a question about a tool call
};

json::object make_message(std::string_view role, std::string_view content, json::array images = {});

// What has been said. Like any frontend it keeps only what was shown; the daemon has the rest.
class Conversation {
 public:
  // Whether the next message answers a question about a tool call.
  bool is_asked() const { return is_asked_; }

  // It goes with the next message that is not such an answer.
  void attach(tools::ResultText resource) { attachments_.push_back(std::move(resource)); }
  // Adds messages that want no answer.
  void extend(std::span<const json::value> messages);

  // All the messages to send, ending in the user's new one.
  json::array request(json::object message) const;
  // An exchange in which the model said nothing, as after an error, leaves no trace.
  void keep(json::array request, const Answer& answer);

 private:
  json::array messages_;
  std::vector<tools::ResultText> attachments_;
  bool is_asked_ = false;
};

}  // namespace mcpd::chat
