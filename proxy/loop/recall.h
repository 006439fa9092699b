#pragma once

#include "proxy/loop/approval.h"
#include "proxy/loop/conversation.h"
#include "proxy/loop/record.h"

// Puts the rounds that we hid back into a conversation, and takes our questions out of it.
namespace mcpd::loop {

// What to look up for one assistant message.
struct Wanted {
  size_t index = 0;
  std::string reference;  // if it is a question
  std::string key;        // a question's binding, or a reply's key
  std::string key_before;
};

// Newest first.
std::vector<Wanted> wanted_for(const Conversation& conversation);

// What storage had, by the index of the message.
struct Found {
  std::map<size_t, Record> records;
  std::map<size_t, Question> questions;
  // Of the first record that matched. Any other match, in any store, must agree with it.
  std::map<size_t, std::string> fingerprints;
  // Servers that were called for replies that we cannot place, such as one that was cut short.
  Names servers;
};

struct Recalled {
  struct Message {
    json::object object;
    bool restored = false;
  };

  std::vector<Message> messages;
  tools::Selection selection;
  Names servers;  // whose results the chat holds
  Names granted;  // the paths of tools that got an `always`

  // If the last message answers a question. `question` is empty if that is not on record.
  approval::Answer answer = approval::Answer::other;
  std::optional<Question> question;
  // If the last message passed a question over: the calls that this refused.
  Calls passed_over;
};

// Moves the messages out of `conversation`, which can still give keys.
Recalled recall(Conversation& conversation, Found found);

}  // namespace mcpd::loop
