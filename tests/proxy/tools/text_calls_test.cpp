#include "proxy/tools/text_calls.h"

#include <fstream>
#include <sstream>

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "proxy/tools/arguments.h"
#include "tests/proxy/tools/fixtures.h"

namespace mcpd::tools {
namespace {

using testing::parsed;

const std::string folder = "tests/proxy/tools/text-calls/";

const json::object& schemas() {
  static const json::object by_name = [] {
    std::ifstream file(folder + "tools.json");
    const json::value tools = json::parse(file);
    json::object found;
    for (const JsonView tool : tools.as_array()) {
      found[tool["name"].text()] = tool["inputSchema"].value();
    }
    return found;
  }();
  return by_name;
}

CallScanner make_scanner() {
  return CallScanner([](std::string_view name) { return schemas().contains(name); },
                     [](std::string_view prefix) {
                       return std::ranges::any_of(schemas(), [&](const auto& tool) {
                         return tool.key().starts_with(prefix);
                       });
                     });
}

struct Scanned {
  std::string text;
  json::array calls;
  bool stopped = false;

  bool operator==(const Scanned&) const = default;
};

Scanned scan(const std::vector<std::string_view>& pieces) {
  CallScanner scanner = make_scanner();
  Scanned all;
  const auto collect = [&](const CallScanner::Output& output) {
    all.text += output.text;
    for (const auto& [name, arguments] : output.calls) {
      const auto conformed = conform(arguments, JsonView(schemas())[name].value());
      all.calls.push_back({{"name", name}, {"arguments", conformed.value_or(arguments)}});
    }
  };
  for (const std::string_view piece : pieces) collect(scanner.feed(piece));
  collect(scanner.finish());
  all.stopped = scanner.should_stop();
  return all;
}

std::vector<std::string_view> pieces_of(std::string_view text, size_t size) {
  std::vector<std::string_view> pieces;
  for (size_t at = 0; at < text.size(); at += size) pieces.push_back(text.substr(at, size));
  return pieces;
}

Scanned scan_at_every_split(std::string_view text) {
  Scanned whole = scan({text});
  EXPECT_TRUE(scan(pieces_of(text, 1)) == whole) << text;
  for (size_t at = 0; at <= text.size(); ++at) {
    EXPECT_TRUE(scan({text.substr(0, at), text.substr(at)}) == whole) << at << " in " << text;
  }
  return whole;
}

std::string collapsed(const std::string& text) {
  std::istringstream words(text);
  std::string out;
  for (std::string word; words >> word;) out += (out.empty() ? "" : " ") + word;
  return out;
}

const std::string add_json = R"({"name": "add", "arguments": {"a": 1, "b": 2}})";
const std::string add_call = "<tool_call>" + add_json + "</tool_call>";
const json::array one_add{parsed(add_json)};

TEST(TextCalls, SampleRepliesAtEverySplit) {
  std::ifstream file(folder + "dev.jsonl");
  int count = 0;
  for (std::string line; std::getline(file, line); ++count) {
    const json::value value = parsed(line);
    const JsonView sample = value;
    SCOPED_TRACE(sample["id"].text());
    const Scanned found = scan_at_every_split(sample["text"].text());
    EXPECT_EQ(found.calls, sample["calls"].array());
    EXPECT_FALSE(found.stopped);
    if (found.calls.empty()) {
      EXPECT_EQ(found.text, sample["text"].text());
    } else {
      EXPECT_EQ(collapsed(found.text), collapsed(sample["visible"].string()));
    }
  }
  EXPECT_EQ(count, 60);
}

TEST(TextCalls, OtherSpellingsOfOneCall) {
  for (
      const std::string& text : std::vector<std::string>{
          "add(a=1, b=2)",
          "\n\n[add(a = 1, b = 2,)]\n",
          "```python\nadd(a=1, b=2)\n```",
          "```xml\n" + add_call + "\n```",
          "```tool_call\n" + add_json + "\n```",
          "```json\n" + add_json,
          "<tool_call>\n```json\n" + add_json + "\n```\n</tool_call>",
          "<tool_call>" + add_json + "}</tool_call>",
          R"(<tool_call>{"name": "add", "arguments": {"a": 1, "b": 2}</tool_call>)",
          R"(<tool_call>{"name": "add", "a": 1, "b": 2}</tool_call>)",
          "<TOOLCALL>[" + add_json + "]</TOOLCALL>",
          "<function_call> " + add_json,
          "<|python_tag|>" + add_json + "<|eom_id|>",
          "<|python_tag|>" + add_json + "<|eot_id|>",
          "<|tool_call_start|>[add(a=1, b=2)]<|tool_call_end|>",
          R"([TOOL_CALLS]add[CALL_ID]a1b2c3[ARGS]{"a": 1, "b": 2})",
          ("<tool_call>add\n<arg_key>a</arg_key>\n<arg_value>1</arg_value>\n"
           "<arg_key>b</arg_key><arg_value>2</arg_value>\n</tool_call>"),
          (R"(<function_calls><invoke name="add"><parameter name="a">1</parameter>)"
           R"(<parameter name="b">2</parameter></invoke></function_calls>)"),
          R"({"tool_calls": [{"id": "1", "function": {"name": "add", "arguments": "{'a':1,'b':2}"}}]})",
          R"({"function": "add", "params": {"a": 1, "b": 2}})",
          add_json + "\n</tool_call>"}) {
    const Scanned found = scan_at_every_split(text);
    EXPECT_EQ(found.calls, one_add) << text;
    EXPECT_EQ(collapsed(found.text), "") << text;
  }
}

TEST(TextCalls, SeveralCallsInOneReply) {
  const std::vector<std::string> replies{
      add_json + "\n" + add_json,
      "<tool_call>" + add_json + "\n" + add_json + "</tool_call>",
      "```tool_code\nadd(a=1, b=2)\nprint(add(a=1, b=2))\n```",
      "```json\n" + add_json + "\n```\n```json\n" + add_json + "\n```",
      "```\n" + add_call + "\n" + add_call + "\n```",
      R"([TOOL_CALLS]add[ARGS]{"a":1,"b":2}[TOOL_CALLS]add[ARGS]{"a":1,"b":2})",
      add_call + "\nAnd once more:\n" + add_call};
  for (const std::string& text : replies) {
    EXPECT_EQ(scan_at_every_split(text).calls, json::array(2, one_add[0])) << text;
  }
}

TEST(TextCalls, QuotedAndUnfinishedCallsAreText) {
  for (
      const std::string& text : std::vector<std::string>{
          "The file says:\n> " + add_call,
          "It reads \"" + add_call + "\".",
          "It reads “" + add_call + "”.",
          "It reads '" + add_call + "'.",
          "Use ``" + add_call + "`` for that.",
          "Like so:\n\n    first\n    " + add_call,
          "Like so:\n~~~\n" + add_call + "\n~~~",
          "Like so:\n````md\n```tool_code\nadd(a=1, b=2)\n```\n" + add_call + "\n````",
          "```\n" + add_call + "\n```\nis how it looks.",
          "<think>I could write " + add_call + "</think>No need.",
          add_json + " is how a call looks.",
          R"({"name": "add"})",
          "[]",
          "[add](https://example.org)",
          R"(<tool_call>{"name": "add", "arguments": {"a": 1, "b": 2)",
          R"(<tool_call>{"name": "write_file", "arguments": {"content": "<function=list_tags></function>)",
          "<function=add><parameter=a>1</parameter>",
          "```tool_code\nprint(\"hello\")\n```",
          ("<tools>\n"
           R"({"name": "add", "description": "Adds.", "parameters": {}})"
           "\n</tools>"),
          "<tool_call>" + std::string(300, '[')}) {
    EXPECT_EQ(scan_at_every_split(text), Scanned{text}) << text;
  }
}

TEST(TextCalls, QuotingEndsWhereItShould) {
  for (const std::string lead :
       {"A stray ` or \" mark.\n", "```sh\nls\n```\n", "The 5\" disk, `a`: ", "> quoted\n",
        "<think>\"```</think>", "Reading 'a.txt'"}) {
    EXPECT_EQ(scan_at_every_split(lead + add_call), (Scanned{lead, one_add})) << lead;
  }
}

TEST(TextCalls, ValuesArriveAsWritten) {
  const auto content = [](const std::string& text) {
    const json::array calls = scan_at_every_split(text).calls;
    return JsonView(calls.at(0))["arguments"]["content"].string();
  };
  EXPECT_EQ(content(R"([write_file(content="\ud83d\ude00 \d+ \"\n")])"), "😀 \\d+ \"\n");
  EXPECT_EQ(content("[write_file(content='''it's\n\"so\"''', path='')]"), "it's\n\"so\"");
  EXPECT_EQ(content("<function=write_file><parameter=content>\n a </parameter> b\n\n</parameter>"
                    "</function>"),
            " a </parameter> b\n");
}

TEST(TextCalls, AnUnknownToolInMarkersIsReturned) {
  const Scanned found = scan({R"(<tool_call>{"name": "fly", "arguments": {}}</tool_call>)"});
  EXPECT_EQ(found.calls, json::array{parsed(R"({"name": "fly", "arguments": {}})")});
}

TEST(TextCalls, StopsAtAnInventedResultOrARunOn) {
  for (const std::string& tail : std::vector<std::string>{
           "\n<tool_response>3</tool_response>" + add_call, "\nResult: 3", "\n{\"sum\": 3}",
           "\n```json\n{\"sum\": 3}\n```", " Waiting.\nObservation: 3", std::string(300, 'x'),
           std::string(300, '\n')}) {
    EXPECT_EQ(scan_at_every_split(add_call + tail), (Scanned{"", one_add, true})) << tail;
  }
  EXPECT_EQ(scan_at_every_split(add_json + "\n<tool_response>3"), (Scanned{"", one_add, true}));
}

TEST(TextCalls, HoldsBackOnlyWhatCouldBecomeACall) {
  for (const std::string text : {"Hello", "a < b", "<div", "[1", "{\"city\":", "{\"name\": \"Ann\"",
                                 "```python\nimport ", "See `x", "<tool_call> is a tag", "adds"}) {
    CallScanner scanner = make_scanner();
    EXPECT_EQ(scanner.feed(text).text, text);
    EXPECT_FALSE(scanner.holding());
  }
  CallScanner scanner = make_scanner();
  EXPECT_EQ(scanner.feed("Sure. <tool").text, "Sure. ");
  EXPECT_TRUE(scanner.holding());
  EXPECT_EQ(scanner.feed(add_call.substr(5)).calls.size(), 1);
}

TEST(TextCalls, ALongCallIsReadAndAnEndlessOneIsLetGo) {
  const std::string start = R"(<tool_call>{"name": "write_file", "arguments": {"content": ")";
  const std::string long_call = start + std::string(20'000, 'x') + "\"}}";
  EXPECT_EQ(scan(pieces_of(long_call, 100)).calls.size(), 1);

  CallScanner scanner = make_scanner();
  const std::string endless = start + std::string(1 << 20, 'x') + "<function=list_tags></function>";
  const auto output = scanner.feed(endless);
  EXPECT_TRUE(output.text == endless && output.calls.empty() && !scanner.holding());
}

std::string text_of(const std::vector<std::string>& fragments) {
  const auto chosen = *rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(fragments));
  return fmt::to_string(fmt::join(chosen, ""));
}

// Every marker and mark, but no way to name a tool.
const std::vector<std::string> debris = {"<tool_call>",
                                         "</tool_call>",
                                         "<tool",
                                         "[TOOL_CALLS]",
                                         "<function=",
                                         "<|python_tag|>",
                                         "```",
                                         "```tool_code\n",
                                         "<think>",
                                         "</think>",
                                         "<tool_response>",
                                         "{",
                                         "}",
                                         "[",
                                         "]",
                                         "\"",
                                         "'",
                                         "`",
                                         "\\",
                                         ":",
                                         ",",
                                         "<",
                                         "\n",
                                         " ",
                                         "word ",
                                         "é",
                                         "<｜",
                                         std::string(1, '\0'),
                                         "\xff"};

TEST(TextCalls, TextWithoutACallPassesThroughByteForByte) {
  EXPECT_TRUE(rc::check([] {
    const std::string text = text_of(debris) + *rc::gen::arbitrary<std::string>();
    RC_ASSERT(scan(pieces_of(text, *rc::gen::inRange<size_t>(1, 12))) == Scanned{text});
  }));
}

TEST(TextCalls, TheSplitNeverMatters) {
  std::vector<std::string> fragments = debris;
  fragments.insert(fragments.end(), {add_call, add_json, "add(a=1)", "add", "Result:", ">"});
  EXPECT_TRUE(rc::check([&] {
    const std::string text = text_of(fragments);
    RC_ASSERT(scan(pieces_of(text, *rc::gen::inRange<size_t>(1, 12))) == scan({text}));
  }));
}

}  // namespace
}  // namespace mcpd::tools
