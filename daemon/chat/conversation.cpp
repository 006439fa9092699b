#include "daemon/chat/conversation.h"

namespace mcpd::chat {

json::object make_message(std::string_view role, std::string_view content, json::array images) {
  json::object message{{"role", role}, {"content", content}};
  if (!images.empty()) message["images"] = std::move(images);
  return message;
}

void Conversation::extend(std::span<const json::value> messages) {
  messages_.insert(messages_.end(), messages.begin(), messages.end());
}

json::array Conversation::request(json::object message) const {
  if (!is_asked_) {
    std::string content;
    json::array images = JsonView(message)["images"].array();
    for (const auto& attachment : attachments_) {
      content += attachment.text + "\n\n";
      images.insert(images.end(), attachment.images.begin(), attachment.images.end());
    }
    content += JsonView(message)["content"].text();
    message = make_message("user", content, std::move(images));
  }
  json::array messages = messages_;
  messages.push_back(std::move(message));
  return messages;
}

void Conversation::keep(json::array request, const Answer& answer) {
  if (answer.content.empty()) return;
  messages_ = std::move(request);
  messages_.push_back(make_message("assistant", answer.content));
  if (!is_asked_) attachments_.clear();
  is_asked_ = answer.asks;
}

}  // namespace mcpd::chat
