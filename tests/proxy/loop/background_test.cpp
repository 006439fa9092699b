#include "proxy/loop/background.h"

#include <gmock/gmock.h>

namespace mcpd::loop {
namespace {

ChatRequest asking(std::string_view text) {
  return {.messages = {json::object{{"role", "system"}, {"content", "Be kind."}},
                       json::object{{"role", "user"}, {"content", text}}}};
}

TEST(Background, FrontendsOwnRequestsAreKnown) {
  for (const char* text :
       {"### Task:\nSuggest tags.\n<chat_history>\nUSER: hi\n</chat_history>",
        "Available Tools: []\nChoose one.", "Provide a concise, 5-word-or-less title for this",
        "Your task is to reflect the speaker's likely facial expression in an emoji",
        "You have been provided with a set of responses from various models to merge",
        "Analyze this conversation and provide:\n1. Its language",
        "Here is the conversation:\n\nhi\n\nGive it a short title."}) {
    EXPECT_TRUE(is_background(asking(text), {})) << text;
  }
}

TEST(Background, RealQuestionsAreNot) {
  for (const char* text :
       {"### Task:\nAnswer from the context.\n<context>x</context>", "Give my essay a title",
        "What are the available tools?", "Here is the conversation: save it to my notes"}) {
    EXPECT_FALSE(is_background(asking(text), {})) << text;
  }
  ChatRequest later = asking("Available Tools: which?");
  later.messages[0].as_object()["role"] = "user";
  EXPECT_FALSE(is_background(later, {}));
}

TEST(Background, ConfiguredPatternsReplaceOurs) {
  const config::Chat chat{.background_patterns = config::Globs{"Name this chat*"}};
  EXPECT_TRUE(is_background(asking("Name this chat: hi"), chat));
  EXPECT_FALSE(is_background(asking("Available Tools: []"), chat));
}

}  // namespace
}  // namespace mcpd::loop
