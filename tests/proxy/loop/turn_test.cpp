#include "proxy/loop/turn.h"

#include <gmock/gmock.h>

#include "proxy/tools/tokens.h"

namespace mcpd::loop {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::StartsWith;

using Texts = std::vector<std::string>;

json::value parse(std::string_view text) { return parse_json(text).value(); }

std::string words(size_t count) { return fmt::to_string(fmt::join(Texts(count, "word"), " ")); }

struct Screen : Sink {
  void start(std::string_view) override {}
  void delta(const Delta& delta) override {
    content += delta.content;
    thinking += delta.thinking;
    if (delta.tool_calls)
      calls.insert(calls.end(), delta.tool_calls->begin(), delta.tool_calls->end());
  }
  void finish(const Finish&) override {}
  void fail(const Failure&) override {}
  Task<> flush() override { co_return; }

  std::string content;
  std::string thinking;
  json::array calls;
};

// Plays Ollama and the servers for one turn. The server "box" has `read`, `write`, which is
// allowed, and `erase`, which is not.
class TurnTest : public ::testing::Test {
 protected:
  TurnTest() {
    const json::value schema =
        parse(R"({"type": "object", "properties": {"n": {"type": "integer"}}})");
    catalog.tools = {{"read", "Reads.", schema, true, false},
                     {"write", "Writes.", schema},
                     {"erase", "Erases.", schema}};
  }

  void start(std::string_view question = "Go") {
    history.push_back({.object = {{"role", "user"}, {"content", question}}});
    const mcp::Offerings offerings{{.server = {.name = "box", .policy = {.allow = {"write"}}},
                                    .catalog = std::make_shared<mcp::Catalog>(catalog)}};
    turn.emplace(
        Turn::Setup{.request = request,
                    .recalled = {.messages = history},
                    .caller = caller,
                    .chat = chat,
                    .model = model,
                    .toolbox = std::make_shared<tools::Toolbox>(
                        std::make_shared<mcp::Offerings>(offerings)),
                    .shelf = shelf,
                    .on_not_run = [this](const Call& call) { refusals.push_back(call.decision); }},
        narrator);
    take(turn->start());
  }

  void take(Action next) {
    action = std::holds_alternative<RankTools>(next) ? turn->on_ranking({}) : std::move(next);
    if (const auto* ask = std::get_if<AskModel>(&action)) body = parse(ask->body);
  }

  // Returns whether the round ended.
  bool chunk(const json::object& fields) {
    EXPECT_TRUE(std::holds_alternative<AskModel>(action));
    const std::string line = to_json(fields);
    auto next = turn->on_chunk(ollama::Chunk(line));
    if (next) take(std::move(*next));
    return next.has_value();
  }

  bool writes(std::string_view text) {
    return chunk({{"message", json::object{{"content", text}}}});
  }

  void says(std::string_view text, std::string_view reason = "stop") {
    if (!writes(text)) chunk({{"done", true}, {"done_reason", reason}, {"eval_count", 5}});
  }

  void calls(const Texts& names, std::string_view arguments = "{}") {
    for (const auto& name : names) {
      const json::object call{
          {"function", json::object{{"name", name}, {"arguments", parse(arguments)}}}};
      if (chunk({{"message", json::object{{"tool_calls", json::array(1, call)}}}})) return;
    }
    says("");
  }

  void tools_return(const std::string& text) {
    ASSERT_TRUE(std::holds_alternative<RunCalls>(action));
    for (Call& call : turn->calls()) {
      if (call.step != Call::Step::run) continue;
      turn->note_started(call);
      call.result.text = text;
      call.step = Call::Step::nothing;
    }
    take(turn->on_results());
  }

  JsonView sent() const { return body; }

  Texts contents(std::string_view role) const {
    Texts texts;
    for (const JsonView message : sent()["messages"].array()) {
      if (message["role"].text() == role) texts.push_back(message["content"].string());
    }
    return texts;
  }

  Texts declared() const {
    Texts names;
    for (const JsonView tool : sent()["tools"].array())
      names.push_back(tool["function"]["name"].string());
    return names;
  }

  void expect_prompt_fits() const {
    EXPECT_LT(tools::estimate_tokens(to_json(body)), model.context);
    EXPECT_FALSE(sent()["truncate"].boolean(true));
  }

  const End& end() const { return std::get<End>(action); }

  void add_client_tool(std::string_view name) {
    request.tools.push_back(json::object{{"function", json::object{{"name", name}}}});
  }

  mcp::Catalog catalog;
  ChatRequest request{.model = "m"};
  std::vector<Recalled::Message> history;
  Caller caller;
  config::Chat chat;
  ollama::Model model{.tools = true, .context = 4096};
  tools::Shelf shelf;
  Screen screen;
  Narrator narrator{screen, config::Activity::thinking};
  Texts refusals;
  std::optional<Turn> turn;
  Action action;
  json::value body;
};

TEST_F(TurnTest, RoundsReadAsOneReplyWithSummedCounters) {
  start();
  writes("Let me look.");
  calls({"read"});
  tools_return("42");
  EXPECT_THAT(contents("tool"), ElementsAre("42"));
  says("It is 42.");
  EXPECT_EQ(screen.content, "Let me look.\n\nIt is 42.");
  EXPECT_THAT(screen.calls, IsEmpty());
  EXPECT_EQ(end().finish.fields.at("eval_count"), 10);
}

TEST_F(TurnTest, EachRoundBeginsWithTheBytesOfTheLast) {
  start();
  const std::string first = std::get<AskModel>(action).body;
  calls({"read"});
  tools_return("42");
  EXPECT_THAT(std::get<AskModel>(action).body, StartsWith(first.substr(0, first.size() - 2)));
}

TEST_F(TurnTest, OurSystemTextAddsToTheModelfiles) {
  chat.system_prompt = "Ours.";
  model.system = "The Modelfile's.";
  start();
  EXPECT_THAT(contents("system"), ElementsAre("The Modelfile's.\n\nOurs."));

  history = {{.object = {{"role", "system"}, {"content", "The client's."}}}};
  start();
  EXPECT_THAT(contents("system"), ElementsAre("The client's.\n\nOurs."));
}

TEST_F(TurnTest, ABadCallBecomesItsResult) {
  start();
  calls({"nonesuch", "read"}, R"({"n": "many"})");
  EXPECT_THAT(refusals, ElementsAre("unknown_tool", "invalid_arguments"));
  EXPECT_THAT(contents("tool"), ElementsAre(HasSubstr("nonesuch"), HasSubstr("integer")));
}

TEST_F(TurnTest, AClientsToolKeepsItsNameAndItsCalls) {
  add_client_tool("read");
  start();
  EXPECT_THAT(declared(), ElementsAre("read", "box_read", "write", "erase"));
  calls({"box_read", "read"});
  tools_return("ours");
  ASSERT_EQ(screen.calls.size(), 1U);
  EXPECT_EQ(to_json(screen.calls[0].at("function")), R"({"index":0,"name":"read","arguments":{}})");
}

TEST_F(TurnTest, AtMaxRoundsTheModelIsToldToAnswerAndThenStopped) {
  chat.max_rounds = 2;
  start();
  calls({"read"});
  tools_return("a");
  calls({"read"});
  tools_return("b");
  EXPECT_THAT(declared(), IsEmpty());
  EXPECT_THAT(contents("assistant"), IsEmpty());
  EXPECT_THAT(contents("user"), ElementsAre("Go", AllOf(HasSubstr("read with {} returned:\na"),
                                                        HasSubstr("returned:\nb"),
                                                        HasSubstr("Answer my question now"))));
  calls({"write"});
  EXPECT_THAT(screen.content, HasSubstr("stopped after 2 rounds"));
  EXPECT_THAT(refusals, ElementsAre("too_many_rounds"));
}

TEST_F(TurnTest, ACallThatKeepsItsResultIsNotRunAThirdTime) {
  start();
  for (const char* result : {"changed", "same", "same"}) {
    calls({"read"});
    tools_return(result);
  }
  calls({"read"});
  EXPECT_THAT(refusals, ElementsAre("repeated"));
  EXPECT_THAT(contents("user").back(), HasSubstr("Answer my question now"));
}

TEST_F(TurnTest, ACallIsNoRepeatAfterANewWrite) {
  start();
  for (int edit = 0; edit < 4; ++edit) {
    calls({"write"}, fmt::format(R"({{"n": {}}})", edit));
    tools_return("edited");
    calls({"read"});
    tools_return("still failing");
  }
  EXPECT_THAT(refusals, IsEmpty());
}

TEST_F(TurnTest, CallsPastTheLimitAreLeftOut) {
  model.context = 32768;
  start();
  calls(Texts(max_calls_per_round + 5, "read"));
  tools_return("x");
  EXPECT_EQ(contents("tool").size(), max_calls_per_round);
  EXPECT_THAT(contents("tool").back(), HasSubstr("Only the first 64 calls"));
}

TEST_F(TurnTest, AnEmptyRoundIsRetriedOnceAndThenExplained) {
  start();
  says("");
  EXPECT_THAT(declared(), IsEmpty());
  EXPECT_THAT(contents("system"), ElementsAre(HasSubstr("erase")));
  says("");
  EXPECT_EQ(screen.content, "The model gave no answer.");
}

TEST_F(TurnTest, AnEmptyListOfStopsExcusesNoEmptyReply) {
  request.fields["options"] = parse(R"({"stop": []})");
  start();
  says("");
  EXPECT_TRUE(std::holds_alternative<AskModel>(action));
}

TEST_F(TurnTest, AnEmptyReplyAtTheClientsLimitStaysAsItIs) {
  start();
  says("", "length");
  EXPECT_EQ(end().finish.fields.at("done_reason"), "length");
  EXPECT_EQ(screen.content, "");
}

TEST_F(TurnTest, AParserErrorIsRetriedOnceWithoutRunningAnythingAgain) {
  const Failure unparsed{500, "failed to parse JSON", "{}"};
  start();
  calls({"write"});
  tools_return("written");
  take(turn->on_failure(unparsed));
  EXPECT_TRUE(std::get<AskModel>(action).unload_first);
  EXPECT_THAT(contents("user").back(), HasSubstr("written"));
  take(turn->on_failure(unparsed));
  EXPECT_EQ(std::get<Failure>(action).status, 424);
  EXPECT_THAT(std::get<Failure>(action).message, HasSubstr("box/write"));
}

TEST_F(TurnTest, AFailureAfterReadsKeepsItsStatus) {
  start();
  calls({"read"});
  tools_return("42");
  take(turn->on_failure({503, "busy", "{}"}));
  EXPECT_EQ(std::get<Failure>(action).status, 503);
}

TEST_F(TurnTest, PromptModeCutsCallsOutAndStopsAnInventedResult) {
  model.tools = false;
  start();
  EXPECT_FALSE(writes(R"(One moment. <tool_call>{"name": "read", "arguments": {"n": "3"}})"));
  EXPECT_TRUE(writes("</tool_call>\n<tool_response>invented"));
  EXPECT_EQ(to_json(turn->calls().at(0).arguments), R"({"n":3})");
  tools_return("real");
  EXPECT_THAT(contents("user"), ElementsAre("Go", HasSubstr("real")));
  EXPECT_THAT(to_json(body) + screen.content, Not(HasSubstr("invented")));
}

TEST_F(TurnTest, AFormatBindsOnlyTheAnswer) {
  request.fields["format"] = "json";
  start();
  EXPECT_FALSE(sent()["format"]);
  EXPECT_THAT(declared(), ElementsAre("read", "write"));
  calls({"read"});
  tools_return("42");
  EXPECT_TRUE(writes(std::string(300, 'a')));
  EXPECT_EQ(sent()["format"].text(), "json");
  EXPECT_THAT(contents("tool"), ElementsAre("42"));
  says(R"({"name": "read", "arguments": {}})");
  EXPECT_EQ(screen.content, R"({"name": "read", "arguments": {}})");
}

TEST_F(TurnTest, ANamedToolIsDemandedAndThenForced) {
  request.tool_choice = {ToolChoice::Kind::required, "read"};
  start();
  EXPECT_THAT(declared(), ElementsAre("read"));
  says("I would rather not.");
  EXPECT_THAT(to_json(sent()["format"].value()), HasSubstr(R"("enum":["read"])"));
  says(R"({"name": "read", "arguments": {}})");
  tools_return("42");
  EXPECT_EQ(declared().size(), 3U);
  says("Done.");
  EXPECT_EQ(screen.content, "Done.");
}

TEST_F(TurnTest, ARequiredCallIsTheClientsIfItHasTools) {
  add_client_tool("extract");
  request.tool_choice.kind = ToolChoice::Kind::required;
  start();
  EXPECT_THAT(declared(), ElementsAre("extract"));
  calls({"write", "extract"});
  EXPECT_EQ(end().client_calls.size(), 1U);
}

TEST_F(TurnTest, SeveralCallsMakeOneQuestionAndNoneRunsFirst) {
  start();
  calls({"read", "erase", "erase"});
  EXPECT_EQ(end().question->calls.size(), 3U);
  EXPECT_EQ(end().finish.approval.at("calls").as_array().size(), 2U);
  EXPECT_EQ(approval::find_question(screen.content)->reference, end().question->reference);
}

TEST_F(TurnTest, ManyLongResultsNeverCrowdOutTheQuestion) {
  start();
  for (int round = 0; round < 9; ++round) {
    calls({"read", "write"}, fmt::format(R"({{"n": {}}})", round));
    tools_return(words(20'000));
    EXPECT_LT(tools::estimate_tokens(fmt::to_string(fmt::join(contents("tool"), ""))), 3000);
    EXPECT_FALSE(sent()["truncate"].boolean(true));
    EXPECT_THAT(declared(), Contains("read_more"));
    EXPECT_THAT(contents("tool").back(), StartsWith("word word"));
  }
}

TEST_F(TurnTest, TheThinkingOfEarlierRoundsGivesWayBeforeAnyToolOrResult) {
  start();
  for (int round = 0; round < 5; ++round) {
    chunk({{"message", json::object{{"thinking", words(1200)}}}});
    calls({"read"}, fmt::format(R"({{"n": {}}})", round));
    tools_return(words(100));
    expect_prompt_fits();
    EXPECT_EQ(declared().size(), 3U);
    EXPECT_THAT(contents("tool"), Each(words(100)));
    EXPECT_THAT(to_json(body), HasSubstr(words(1200)));
  }
}

TEST_F(TurnTest, LongArgumentsEndInASummaryThatFits) {
  start();
  for (int round = 0; round < 3 && !declared().empty(); ++round) {
    calls({"write"}, fmt::format(R"({{"n": {}, "text": "{}"}})", round, words(2200)));
    tools_return("written");
    expect_prompt_fits();
  }
  EXPECT_THAT(contents("user"), ElementsAre("Go", HasSubstr("returned:\nwritten")));
}

TEST_F(TurnTest, ManyCallsEndInASummaryThatFits) {
  start();
  for (size_t n = 0; n < max_calls_per_round; ++n) {
    const json::object function{{"name", "read"}, {"arguments", json::object{{"n", n}}}};
    chunk({{"message", json::object{{"tool_calls", json::array(1, {{"function", function}})}}}});
  }
  says("");
  tools_return(words(500));
  expect_prompt_fits();
  EXPECT_THAT(contents("user"), ElementsAre("Go", HasSubstr(R"({"n":63})")));
}

TEST_F(TurnTest, OlderResultsGiveWayFirstAndTheClientsWordsNever) {
  const std::string long_text = words(1500);
  history = {{.object = {{"role", "user"}, {"content", long_text}}},
             {.object = {{"role", "tool"}, {"content", long_text + long_text}}, .restored = true},
             {.object = {{"role", "tool"}, {"content", "recent"}}, .restored = true}};
  start();
  EXPECT_THAT(contents("user"), ElementsAre(long_text, "Go"));
  EXPECT_THAT(contents("tool"), ElementsAre(HasSubstr("left out"), "recent"));
  EXPECT_EQ(declared().size(), 3U);
}

TEST_F(TurnTest, AChatThatOutgrewTheContextKeepsItsNewestResults) {
  const auto words = [](size_t count) {
    return fmt::to_string(fmt::join(Texts(count, "word"), " "));
  };
  history = {{.object = {{"role", "user"}, {"content", words(9000)}}},
             {.object = {{"role", "tool"}, {"content", words(2500)}}, .restored = true},
             {.object = {{"role", "tool"}, {"content", words(1000)}}, .restored = true}};
  start();
  EXPECT_THAT(contents("tool"), ElementsAre(HasSubstr("left out"), words(1000)));
}

TEST_F(TurnTest, AQuestionThatFillsTheContextGoesOnWithoutTools) {
  const std::string long_text = words(9000);
  start(long_text);
  EXPECT_THAT(declared(), IsEmpty());
  EXPECT_THAT(contents("user"), ElementsAre(long_text));
  EXPECT_FALSE(sent()["truncate"]);
  says("Hm.");
  EXPECT_THAT(screen.thinking, HasSubstr("no room"));
}

TEST_F(TurnTest, ARefusedPromptIsSentAgainShorter) {
  start();
  calls({"read"});
  tools_return(words(2000));
  const size_t before = contents("tool")[0].size();
  take(turn->on_failure({400, "the input length exceeds the context length", "{}"}));
  EXPECT_LT(contents("tool")[0].size(), before);
  chunk({{"message", json::object{{"content", "Done."}}},
         {"done", true},
         {"prompt_eval_count", 3900}});
  EXPECT_GT(turn->token_ratio().value_or(0), 1.5);
}

}  // namespace
}  // namespace mcpd::loop
