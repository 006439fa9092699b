#pragma once

#include <string>
#include <vector>

#include "proxy/loop/request.h"

namespace mcpd::loop {

// The messages that a client sent, less our activity lines, and the keys under which what we hid
// from it is stored.
//
// A key is the caller's scope followed by a digest of each visible message, newest first. So when
// a frontend drops old turns, its keys become prefixes of the stored ones. Digests ignore what
// frontends change: whitespace, thinking, call ids and system messages.
class Conversation {
 public:
  struct Message {
    json::object object;
    std::string digest;     // empty for a system message
    std::string reference;  // if it is one of our questions

    std::string_view role() const { return JsonView(object)["role"].text(); }
    std::string_view content() const { return JsonView(object)["content"].text(); }
  };

  Conversation(json::array messages, const Caller& caller);

  std::vector<Message>& messages() { return messages_; }
  const std::vector<Message>& messages() const { return messages_; }
  // A hash of the caller's key, user and tool scope.
  const std::string& scope() const { return scope_; }

  // Whether a visible message comes before `index`.
  bool has_history(size_t index) const { return index > first_visible_; }
  // The key of the history before `index`.
  std::string key_before(size_t index) const { return key_with("", index); }
  // The key of the message at `index`.
  std::string key_of(size_t index) const { return key_before(index + 1); }
  // The key that our reply will have when it comes back.
  std::string key_of_reply(std::string_view content, const json::array& client_calls) const;
  // What binds a question at `index`: the scope and the last user message before it.
  std::string binding(size_t index) const;

 private:
  std::string key_with(std::string_view newest, size_t end) const;

  std::string scope_;
  std::vector<Message> messages_;
  std::vector<size_t> user_positions_;
  size_t first_visible_;
};

}  // namespace mcpd::loop
