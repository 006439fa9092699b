#include "proxy/loop/recall.h"

#include <gmock/gmock.h>

#include "base/files.h"
#include "proxy/loop/activity.h"
#include "proxy/loop/store.h"
#include "tests/support/run.h"

namespace mcpd::loop {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

using Texts = std::vector<std::string>;

// The user and the assistant take turns.
json::array chat(const Texts& texts) {
  json::array messages;
  for (const auto& text : texts) {
    messages.push_back(
        json::object{{"role", messages.size() % 2 == 0 ? "user" : "assistant"}, {"content", text}});
  }
  return messages;
}

class RecallTest : public ::testing::Test {
 protected:
  // Stores that `result` stood behind the last of `texts`.
  void remember(Texts texts, const std::string& result) {
    const std::string reply = texts.back();
    texts.pop_back();
    Record record;
    if (!result.empty()) {
      record.messages = {json::object{{"role", "tool"}, {"content", result}},
                         json::object{{"role", "assistant"}, {"content", reply}}};
    }
    const auto row =
        Store::Row::for_reply(Conversation(chat(texts), {}).key_of_reply(reply, {}), record);
    store.add({&row, 1}, now);
  }

  Texts results(json::array messages) {
    Conversation conversation(std::move(messages), {});
    Found found;
    store.find(wanted_for(conversation), now, limits, found);
    Texts texts;
    for (const auto& message : recall(conversation, std::move(found)).messages) {
      const JsonView view = message.object;
      if (view["role"].text() == "tool") texts.push_back(view["content"].string());
    }
    return texts;
  }

  Store store{""};
  Store::Time now{1'000'000s};
  Store::Limits limits{.age = 100s, .bytes = 1 << 20};
};

TEST_F(RecallTest, WhatFrontendsChangeDoesNotMatter) {
  remember({"Read it", "Let me see.\n\nIt says hi."}, "hi");
  const std::string line = activity::started("box/read");
  for (const std::string& reply :
       Texts{" Let me see.\r\n\r\nIt says hi.\n", "Let me see.It says hi.",
             "<think>Hm.</think>Let me see.\n<think>" + line + "</think>It says hi.",
             "<details type=\"reasoning\" done=\"true\">\n> " + line +
                 "</details>\nLet me see. It says hi.",
             "Let me see.\n\n" + line + "It says hi."}) {
    json::array messages = chat({"Read it\n", reply, "Thanks"});
    messages.insert(messages.begin(), json::object{{"role", "system"}, {"content", "New."}});
    EXPECT_THAT(results(messages), ElementsAre("hi")) << reply;
  }
}

TEST_F(RecallTest, DroppedTurnsLeaveTheRestRemembered) {
  Texts texts;
  for (int turn = 0; turn < 40; ++turn) {
    texts.insert(texts.end(), {fmt::format("q{}", turn), fmt::format("a{}", turn)});
    remember(texts, fmt::format("r{}", turn));
  }
  EXPECT_EQ(results(chat(texts)).size(), 40U);
  EXPECT_THAT(results(chat({"q38", "a38", "q39", "a39", "more"})), ElementsAre("r38", "r39"));
}

TEST_F(RecallTest, EachBranchHasItsOwn) {
  remember({"q", "first try"}, "one");
  remember({"q", "second try"}, "two");
  EXPECT_THAT(results(chat({"q", "first try", "go on"})), ElementsAre("one"));
  EXPECT_THAT(results(chat({"q", "second try", "go on"})), ElementsAre("two"));
}

TEST_F(RecallTest, AnEditedHistoryMisses) {
  remember({"hello", "hi", "q", "a"}, "mine");
  EXPECT_THAT(results(chat({"hullo", "hi", "q", "a", "go on"})), IsEmpty());
  EXPECT_THAT(results(chat({"hello", "hi", "q", "b", "go on"})), IsEmpty());
  EXPECT_THAT(results(chat({"x", "y", "hello", "hi", "q", "a", "go on"})), IsEmpty());
}

TEST_F(RecallTest, EqualChatsWithOtherResultsBothMiss) {
  remember({"q", "a"}, "one");
  remember({"q", "a"}, "one");
  EXPECT_THAT(results(chat({"q", "a", "go on"})), ElementsAre("one"));
  remember({"q", "a"}, "two");
  EXPECT_THAT(results(chat({"q", "a", "go on"})), IsEmpty());
}

TEST_F(RecallTest, AChatWithoutToolsIsNotTakenForTheEndOfAnother) {
  remember({"q", "a"}, "");
  remember({"hello", "hi", "q", "a"}, "theirs");
  EXPECT_THAT(results(chat({"q", "a", "go on"})), IsEmpty());
  EXPECT_THAT(results(chat({"hello", "hi", "q", "a", "go on"})), ElementsAre("theirs"));
}

TEST_F(RecallTest, TheOldestGoByAgeAndBySize) {
  for (int turn = 0; turn < 50; ++turn, now += 1s) {
    remember({fmt::format("q{}", turn), "a"}, std::string(50'000, 'x'));
    store.prune(now, limits);
  }
  EXPECT_THAT(results(chat({"q20", "a", "go on"})), IsEmpty());
  EXPECT_EQ(results(chat({"q40", "a", "go on"})).size(), 1U);
  now += 101s;
  EXPECT_THAT(results(chat({"q49", "a", "go on"})), IsEmpty());
}

// Whatever a released version stored must go on opening: this is the first format as it is.
TEST(StoreFormat, VersionOneOpens) {
  const testing::ScratchFolder folder;
  const auto file = folder.path() / "memory.sqlite";
  sqlite::Database(file).script(read_file("tests/proxy/loop/memory_v1.sql", 1 << 20));
  Conversation conversation(chat({"Read it", "It says hi.", "Erase it",
                                  "**Approval needed** Approval reference: abcd1234", "yes"}),
                            {});
  Found found;
  Store(file).find(wanted_for(conversation), Store::Time(1000s), {.age = 1h}, found);
  const Recalled recalled = recall(conversation, std::move(found));
  ASSERT_EQ(recalled.messages.size(), 5U);
  EXPECT_EQ(recalled.messages[2].object.at("content"), "hi");
  EXPECT_THAT(recalled.servers, ElementsAre("box"));
  ASSERT_TRUE(recalled.question);
  EXPECT_EQ(recalled.question->calls.at(0).path(), "box/erase");
  EXPECT_EQ(recalled.question->calls.at(0).step, Call::Step::ask);
  EXPECT_EQ(recalled.question->runs.at(0)->text, "erased");
}

}  // namespace
}  // namespace mcpd::loop
