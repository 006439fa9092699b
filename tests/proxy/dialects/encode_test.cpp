#include <rapidcheck/gtest.h>

#include "base/text.h"
#include "tests/proxy/dialects/codec_support.h"

namespace mcpd::dialects {
namespace {

using testing::HasSubstr;

constexpr std::array chat_paths{chat, completions, responses, messages};

std::unique_ptr<Encoder> started(std::string_view path, bool stream) {
  auto encoder =
      decode(path, body_with(path, fmt::format(R"("stream":{})", stream))).value().encoder;
  encoder->start("m");
  return encoder;
}

// The JSON of each line or event.
json::array objects_in(std::string_view reply) {
  json::array objects;
  for (std::string_view line : split(reply, '\n')) {
    if (line.starts_with("data: ")) line.remove_prefix(6);
    if (line.starts_with('{')) objects.push_back(parsed(line));
  }
  return objects;
}

// What a client makes of a stream. Each checks the order of events that its API promises, and
// returns the history to send back.

json::array gather_chunks(const json::array& chunks, std::string_view thinking_key) {
  std::string content;
  std::string thinking;
  json::array calls;
  for (const JsonView chunk : chunks) {
    const JsonView delta =
        chunk["message"] ? chunk["message"] : JsonView(chunk["choices"].array().at(0))["delta"];
    content += delta["content"].text();
    thinking += delta[thinking_key].text();
    std::ranges::copy(delta["tool_calls"].array(), std::back_inserter(calls));
  }
  return {json::object{{"role", "assistant"},
                       {"content", content},
                       {thinking_key, thinking},
                       {"tool_calls", calls}}};
}

json::array gather_items(const json::array& events) {
  json::array items;
  std::string open_id;
  RC_ASSERT(JsonView(events.front())["type"].text() == "response.created");
  for (int64_t sequence = 0; const JsonView event : events) {
    RC_ASSERT(event["sequence_number"].integer() == sequence);
    ++sequence;
    if (!event["output_index"]) continue;
    RC_ASSERT(event["output_index"].integer() == std::ssize(items));
    if (event["type"].text() == "response.output_item.added") {
      RC_ASSERT(open_id.empty());
      open_id = event["item"]["id"].text();
    } else if (event["type"].text() == "response.output_item.done") {
      RC_ASSERT(event["item"]["id"].text() == open_id);
      open_id.clear();
      items.push_back(event["item"].value());
    } else {
      RC_ASSERT(event["item_id"].text() == open_id);
    }
  }
  RC_ASSERT(JsonView(events.back())["response"]["output"].array() == items);
  return items;
}

json::array gather_blocks(const json::array& events) {
  json::array blocks;
  json::object block;
  RC_ASSERT(JsonView(events.front())["type"].text() == "message_start");
  for (const JsonView event : events) {
    if (!event["index"]) continue;
    RC_ASSERT(event["index"].integer() == std::ssize(blocks));
    RC_ASSERT(block.empty() == (event["type"].text() == "content_block_start"));
    const std::string type = JsonView(block)["type"].string();
    if (block.empty()) {
      block = event["content_block"].object();
    } else if (!event["delta"]) {
      blocks.push_back(std::exchange(block, {}));
    } else if (type == "tool_use") {
      block["input"] = parsed(event["delta"]["partial_json"].text());
    } else {
      RC_ASSERT(event["delta"]["type"].text() == type + "_delta");
      block[type].as_string() += event["delta"][type].text();
    }
  }
  RC_ASSERT(block.empty());
  return {json::object{{"role", "assistant"}, {"content", blocks}}};
}

json::array history_from(std::string_view path, bool stream, const json::array& objects) {
  if (path == chat) return gather_chunks(objects, "thinking");
  const JsonView whole = objects.front();
  if (path == responses) return stream ? gather_items(objects) : whole["output"].array();
  if (path == messages) return stream ? gather_blocks(objects) : objects;
  if (stream) return gather_chunks(objects, "reasoning");
  return {JsonView(whole["choices"].array().at(0))["message"].object()};
}

RC_GTEST_PROP(EveryApi, AReplySentBackIsOneMessageWithAllThatWasSaid, (bool stream)) {
  const auto piece = rc::gen::element<std::string>("", "", "a", " \"b\"\n", "data: \n\n", "是\\");
  const auto path = *rc::gen::elementOf(chat_paths);
  const auto encoder = started(path, stream);
  std::string out;
  std::string content = "Hi";
  std::string thinking;
  json::array calls;
  if (stream && *rc::gen::arbitrary<bool>()) encoder->keep_alive(out);
  encoder->delta({.content = content}, out);
  for (int steps = *rc::gen::inRange(0, 8); steps > 0; --steps) {
    const std::string said = *piece;
    const std::string thought = *piece;
    json::array called;
    if (*rc::gen::inRange(0, 4) == 0) {
      called.push_back({{"id", fmt::format("call_{}", steps)},
                        {"function", {{"name", "f"}, {"arguments", {{"a", *piece}}}}}});
      calls.push_back(called.front());
    }
    encoder->delta({said, thought, &called}, out);
    if (stream && said.empty()) encoder->keep_alive(out);
    content += said;
    thinking += thought;
  }
  RC_ASSERT(stream || out.empty());
  encoder->finish({.fields = {{"done_reason", "stop"}}}, out);

  const auto history = to_json(history_from(path, stream, objects_in(out)));
  const auto request = request_with(path, fmt::format(R"("messages":{0},"input":{0})", history));
  RC_ASSERT(request.messages.size() == 1U);
  const JsonView message = request.messages.front();
  RC_ASSERT(message["role"].text() == "assistant");
  RC_ASSERT(message["content"].text() == content);
  RC_ASSERT(message["thinking"].text() == thinking);
  RC_ASSERT(message["tool_calls"].array() == calls);
}

TEST(EveryApi, MarksAQuestionOnce) {
  for (const auto path : chat_paths) {
    for (const bool stream : {false, true}) {
      std::string out;
      started(path, stream)->finish({.approval = {{"reference", "abc"}}}, out);
      EXPECT_EQ(std::ranges::count_if(objects_in(out),
                                      [](JsonView object) {
                                        const JsonView end =
                                            object["response"] ? object["response"] : object;
                                        return end["mcp_approval"]["reference"].text() == "abc";
                                      }),
                1)
          << out;
    }
  }
}

TEST(EveryApi, EndsAFailedStreamWithAnErrorAndNoSuccess) {
  for (const auto path : chat_paths) {
    const auto encoder = started(path, true);
    std::string out;
    encoder->delta({.content = "Hi"}, out);
    encoder->fail({.status = 502, .message = "It \"broke\" \xff"}, out);
    EXPECT_THAT(to_json(objects_in(out).back()), HasSubstr("It \\\"broke\\\" \uFFFD"));
    for (const auto* success : {R"("done":true)", "[DONE]", "response.completed", "message_stop"}) {
      EXPECT_THAT(out, Not(HasSubstr(success)));
    }
  }
}

TEST(Chat, ForwardsOllamasLineAsItIs) {
  std::string out;
  started(chat, true)->delta({.content = "<", .line = R"({"future":"\u003c"})"}, out);
  EXPECT_EQ(out, "{\"future\":\"\\u003c\"}\n");
}

TEST(Chat, KeepsAliveWithAFullChunk) {
  std::string out;
  started(chat, true)->keep_alive(out);
  EXPECT_THAT(
      out, testing::MatchesRegex(R"(\{"model":"m","created_at":"[0-9-]{10}T[0-9:]{8}\.[0-9]+Z",)"
                                 R"("message":\{"role":"assistant","content":""\},"done":false\})"
                                 "\n"));
}

TEST(Generate, RewritesChatLines) {
  std::string out;
  started(generate, true)->delta({.content = "a", .thinking = "b", .line = "{}"}, out);
  EXPECT_THAT(out, testing::EndsWith(R"("response":"a","thinking":"b","done":false})"
                                     "\n"));
}

}  // namespace
}  // namespace mcpd::dialects
