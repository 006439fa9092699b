#include "tests/proxy/dialects/codec_support.h"

namespace mcpd::dialects {
namespace {

using Kind = loop::ToolChoice::Kind;

constexpr std::array all_paths{chat, generate, completions, responses, messages};

TEST(Routing, OnlyTheCliGetsTheLoopOnGenerate) {
  EXPECT_NE(find_dialect(generate, cli_agent), nullptr);
  for (const auto* agent : {"", "curl/8.5.0", "ollama-python/0.6.5 (x86_64 linux) Python/3.12",
                            "ollama/0.0.0 (amd64 linux) Go/go1.26.0"}) {
    EXPECT_EQ(find_dialect(generate, agent), nullptr) << agent;
    EXPECT_NE(find_dialect(chat, agent), nullptr) << agent;
  }
  EXPECT_EQ(find_dialect("/v1/completions", cli_agent), nullptr);
}

TEST(Routing, ErrorsTakeTheShapeOfTheNearestApi) {
  EXPECT_EQ(dialect_for_errors("/api/pull").path, chat);
  EXPECT_EQ(dialect_for_errors("/v1/models").path, completions);
  EXPECT_EQ(dialect_for_errors("/v1/messages/count_tokens").path, messages);
}

TEST(EveryApi, ReadsAsLenientlyAsOllama) {
  for (const auto path : all_paths) {
    const auto body = body_with(path, R"("model":"a","MODEL":"b","tools":null,"Stream":true)");
    const auto request = decode(path, " \n" + body + " trailing {").value().request;
    EXPECT_EQ(request.model, "b");
    EXPECT_TRUE(request.stream);
    EXPECT_EQ(request.messages, parsed(R"([{"role":"user","content":"Hi"}])"));
  }
}

TEST(EveryApi, StreamsByItsOwnDefault) {
  for (const auto path : all_paths) {
    EXPECT_EQ(request_with(path, R"("stream":null)").stream, path.starts_with("/api/"));
  }
}

TEST(EveryApi, LeavesAMissingModelToTheConfig) {
  for (const auto path : all_paths) EXPECT_EQ(request_with(path, R"("model":null)").model, "");
}

TEST(EveryApi, RelaysWhatIsMalformedOrEmpty) {
  for (const auto path : all_paths) {
    for (const auto* body : {"", "{", "[]", "null", "7", R"({"model":"m"})"}) {
      EXPECT_FALSE(decode(path, body)) << path << body;
    }
    for (const auto* members : {R"("model":7)", R"("stream":"yes")",
                                R"("messages":[],"input":[],"prompt":"","keep_alive":0)"}) {
      EXPECT_FALSE(decode(path, body_with(path, members))) << path << members;
    }
  }
}

TEST(EveryApi, RefusesDeepNesting) {
  for (const auto path : all_paths) {
    EXPECT_THROW(decode(path, R"({"x":)" + std::string(100'000, '[')), LimitError);
  }
}

TEST(EveryApi, RelaysWhatItDoesNotTranslate) {
  const std::vector<std::pair<std::string_view, std::string_view>> cases{
      {chat, R"("messages":[{"role":"user","content":[]}])"},
      {chat, R"("messages":[{"tool_calls":[{"function":{"arguments":"{}"}}]}])"},
      {generate, R"("raw":true)"},
      {generate, R"("suffix":"}")"},
      {generate, R"("template":"{{.Prompt}}")"},
      {generate, R"("context":[1])"},
      {generate, R"("width":1024)"},
      {completions, R"("reasoning_effort":"some")"},
      {completions, R"("max_tokens":1.5)"},
      {completions, R"("messages":[{"role":"user"}])"},
      {completions, R"("messages":[{"role":"user","content":[{"type":"file"}]}])"},
      {completions, R"("messages":[{"content":[{"type":"image_url","image_url":"http://a/b"}]}])"},
      {completions, R"("messages":[{"tool_calls":[{"function":{"arguments":"[]"}}]}])"},
      {responses, R"("previous_response_id":"resp_1")"},
      {responses, R"("background":true)"},
      {responses, R"("tools":[{"type":"web_search"}])"},
      {responses, R"("input":[{"type":"item_reference","id":"x"}])"},
      {responses, R"("input":[{"role":"user","content":[{"type":"input_file"}]}])"},
      {messages, R"("max_tokens":0)"},
      {messages, R"("tools":[{"type":"web_search_20250305","name":"web_search"}])"},
      {messages, R"("messages":[{"content":[{"type":"image","source":{"type":"url"}}]}])"},
      {messages, R"("messages":[{"content":[{"type":"tool_use","name":"f"}]}])"},
      {messages, R"("messages":[{"content":[{"type":"web_search_tool_result"}]}])"}};
  for (const auto& [path, members] : cases) {
    EXPECT_FALSE(decode(path, body_with(path, members))) << path << members;
  }
}

TEST(EveryApi, AcceptsOurThinkingOnlyWhereItSurprisesNoOne) {
  const std::vector<std::tuple<std::string_view, std::string_view, bool>> cases{
      {chat, "", true},
      {chat, R"("think":"low")", true},
      {chat, R"("Think":false)", false},
      {generate, "", false},
      {generate, R"("think":true)", true},
      {completions, "", true},
      {completions, R"("reasoning_effort":"none")", false},
      {responses, "", false},
      {responses, R"("reasoning":{"summary":"auto"})", true},
      {responses, R"("reasoning":{"effort":"none"})", false},
      {messages, "", false},
      {messages, R"("thinking":{"type":"enabled"})", true},
      {messages, R"("thinking":{"type":"disabled"})", false}};
  for (const auto& [path, members, accepts] : cases) {
    EXPECT_EQ(request_with(path, members).accepts_thinking, accepts) << path << members;
  }
}

TEST(EveryApi, ReadsItsToolChoice) {
  const std::vector<std::tuple<std::string_view, std::string, Kind, std::string_view>> cases{
      {chat, R"("none")", Kind::none, ""},
      {completions, R"("auto")", Kind::automatic, ""},
      {completions, R"("required")", Kind::required, ""},
      {completions, R"({"type":"function","function":{"name":"f"}})", Kind::required, "f"},
      {responses, R"({"type":"function","name":"f"})", Kind::required, "f"},
      {messages, R"({"type":"none"})", Kind::none, ""},
      {messages, R"({"type":"any"})", Kind::required, ""},
      {messages, R"({"type":"tool","name":"f"})", Kind::required, "f"}};
  for (const auto& [path, choice, kind, name] : cases) {
    const auto read = request_with(path, R"("tool_choice":)" + choice).tool_choice;
    EXPECT_EQ(read.kind, kind) << path << choice;
    EXPECT_EQ(read.name, name) << path << choice;
  }
}

TEST(Chat, FoldsTheKeysOllamaKnowsAndKeepsTheRest) {
  const auto request = request_with(chat, R"(
      "Options":{"Seed":1}, "format":"", "Future":null,
      "Tools":[{"TYPE":"function","X":1,"Function":{"Name":"f","Parameters":{"A":1},"Y":2}}],
      "messages":[{"Role":"Assistant","Content":null,"Z":3,"Tool_Calls":[
          {"ID":"1","FUNCTION":{"Name":"f","Arguments":{"Key":1}}}, {"function":{"name":"g"}}]}])");
  EXPECT_EQ(request.fields, parsed(R"({"options":{"Seed":1},"Future":null})"));
  EXPECT_EQ(request.tools, parsed(R"(
      [{"type":"function","X":1,"function":{"name":"f","parameters":{"A":1},"Y":2}}])"));
  EXPECT_EQ(request.messages, parsed(R"([{"role":"assistant","content":"","Z":3,"tool_calls":[
      {"id":"1","function":{"name":"f","arguments":{"Key":1}}},
      {"function":{"name":"g","arguments":{}}}]}])"));
}

TEST(Generate, IsAOneShotChat) {
  const auto request = request_with(generate, R"(
      "system":"Be brief","images":["QQ=="],"suffix":"","template":"","keep_alive":"1m",
      "messages":[1],"tools":[1])");
  EXPECT_EQ(request.messages, parsed(R"([{"role":"system","content":"Be brief"},
                                         {"role":"user","content":"Hi","images":["QQ=="]}])"));
  EXPECT_EQ(request.fields, parsed(R"({"keep_alive":"1m"})"));
  EXPECT_TRUE(request.one_shot);
}

TEST(ChatCompletions, TranslatesSettings) {
  EXPECT_EQ(request_with(completions, R"("options":{"num_ctx":9},"n":2)").fields,
            parsed(R"({"options":{"temperature":1,"top_p":1}})"));
  const auto request = request_with(completions, R"(
      "max_tokens":1,"max_completion_tokens":2,"temperature":0,"top_p":0.5,"seed":3,"stop":"x",
      "frequency_penalty":0.1,"presence_penalty":0.2,"logprobs":true,"top_logprobs":4,
      "reasoning":{"effort":"low"},"reasoning_effort":"high",
      "response_format":{"type":"json_schema","json_schema":{"schema":{"type":"object"}}})");
  EXPECT_EQ(request.fields, parsed(R"({
      "options":{"num_predict":2,"temperature":0,"top_p":0.5,"seed":3,"stop":["x"],
                 "frequency_penalty":0.1,"presence_penalty":0.2},
      "logprobs":true,"top_logprobs":4,"think":"low","format":{"type":"object"}})"));
}

TEST(ChatCompletions, KeepsWhatOllamaLosesFromMessages) {
  const auto request = request_with(completions, R"("messages":[
      {"role":"developer","content":"Be brief"},
      {"role":"user","content":[{"type":"text","text":"See"},
                                {"type":"image_url","image_url":{"url":"data:image/png;base64,QQ=="}}]},
      {"role":"assistant","reasoning":"Hm","content":[{"type":"text","text":"a"},{"type":"text","text":"b"}],
       "tool_calls":[{"id":"1","function":{"name":"f","arguments":""}}]},
      {"role":"tool","tool_call_id":"1","content":[{"type":"text","text":"1"},{"type":"text","text":"2"}]}])");
  EXPECT_EQ(request.messages, parsed(R"([
      {"role":"system","content":"Be brief"},
      {"role":"user","content":"See"},
      {"role":"user","content":"","images":["QQ=="]},
      {"role":"assistant","content":"ab","thinking":"Hm",
       "tool_calls":[{"id":"1","function":{"name":"f","arguments":{}}}]},
      {"role":"tool","content":"1\n2","tool_name":"f","tool_call_id":"1"}])"));
}

TEST(Responses, TranslatesItemsAndSettings) {
  const auto request = request_with(responses, R"(
      "instructions":"Be brief","max_output_tokens":5,"text":{"format":{"type":"json_object"}},
      "tools":[{"type":"function","name":"f","parameters":{"type":"object"}}],
      "input":[
        {"role":"user","content":[{"type":"input_text","text":"See"},
                                  {"type":"input_image","image_url":"data:;base64,QQ=="}]},
        {"type":"reasoning","summary":[{"type":"summary_text","text":"Hm"}]},
        {"type":"function_call","call_id":"1","name":"f","arguments":"{\"a\":1}"},
        {"type":"function_call_output","call_id":"1","output":"ok"}])");
  EXPECT_EQ(request.messages, parsed(R"([
      {"role":"system","content":"Be brief"},
      {"role":"user","content":"See","images":["QQ=="]},
      {"role":"assistant","content":"","thinking":"Hm",
       "tool_calls":[{"id":"1","function":{"name":"f","arguments":{"a":1}}}]},
      {"role":"tool","content":"ok","tool_name":"f","tool_call_id":"1"}])"));
  EXPECT_EQ(request.fields,
            parsed(R"({"options":{"temperature":1,"num_predict":5},"format":"json"})"));
  EXPECT_EQ(request.tools, parsed(R"([{"type":"function",
      "function":{"name":"f","description":"","parameters":{"type":"object"}}}])"));
}

TEST(Messages, TranslatesBlocksAndSettings) {
  const auto request = request_with(messages, R"(
      "system":[{"type":"text","text":"Be brief"}],"top_k":3,"stop_sequences":["x"],
      "output_config":{"effort":"xhigh"},
      "messages":[
        {"role":"assistant","content":[{"type":"redacted_thinking","data":"x"},
                                       {"type":"tool_use","id":"1","name":"f","input":{"a":1}}]},
        {"role":"user","content":[{"type":"text","text":"Go on"},
          {"type":"tool_result","tool_use_id":"1","content":[{"type":"text","text":"ok"},
            {"type":"image","source":{"type":"base64","data":"QQ=="}}]}]}])");
  EXPECT_EQ(request.messages, parsed(R"([
      {"role":"system","content":"Be brief"},
      {"role":"assistant","content":"",
       "tool_calls":[{"id":"1","function":{"name":"f","arguments":{"a":1}}}]},
      {"role":"tool","content":"ok","images":["QQ=="],"tool_name":"f","tool_call_id":"1"},
      {"role":"user","content":"Go on"}])"));
  EXPECT_EQ(request.fields,
            parsed(R"({"options":{"num_predict":9,"top_k":3,"stop":["x"]},"think":"high"})"));
  EXPECT_TRUE(request.thinking_is_optional);
}

}  // namespace
}  // namespace mcpd::dialects
