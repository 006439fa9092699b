// Ollama's own API: /api/chat, and /api/generate as a chat of one message.

#include <chrono>

#include <fmt/chrono.h>

#include "base/text.h"
#include "proxy/dialects/codecs.h"
#include "proxy/dialects/conversation.h"
#include "proxy/dialects/openai.h"
#include "proxy/dialects/reply.h"

namespace mcpd::dialects {
namespace {

class NativeEncoder : public ReplyEncoder {
 public:
  using ReplyEncoder::ReplyEncoder;

  std::string_view content_type() const override {
    return streams() ? "application/x-ndjson" : "application/json; charset=utf-8";
  }

  void fail(const loop::Failure& failure, std::string& out) override {
    out.append(ollama_error(failure.status, failure.message)).append("\n");
  }

  void keep_alive(std::string& out) override { stream_delta({}, out); }

 protected:
  // The members that hold what the model said.
  virtual void append_output(const loop::Delta& delta, std::string& out) const = 0;

  void stream_delta(const loop::Delta& delta, std::string& out) override {
    open_chunk(delta, out);
    out += ",\"done\":false}\n";
  }

 private:
  void stream_finish(const loop::Finish& finish, std::string& out) override {
    write_whole({}, finish, out);
    out += '\n';
  }

  void write_whole(const WholeReply& reply, const loop::Finish& finish, std::string& out) override {
    open_chunk({reply.content, reply.thinking, &reply.tool_calls, &reply.logprobs}, out);
    out += R"(,"done":true)";
    close_object(out, with_approval(finish.fields, finish));
  }

  void open_chunk(const loop::Delta& delta, std::string& out) const {
    out += R"({"model":)";
    append_json_string(out, model());
    fmt::format_to(std::back_inserter(out), R"(,"created_at":"{:%FT%T}Z")",
                   std::chrono::system_clock::now());
    append_output(delta, out);
    if (!items_of(delta.logprobs).empty()) append_member(out, "logprobs", *delta.logprobs);
  }
};

class ChatEncoder final : public NativeEncoder {
 public:
  using NativeEncoder::NativeEncoder;

 private:
  void stream_delta(const loop::Delta& delta, std::string& out) override {
    if (delta.line.empty()) return NativeEncoder::stream_delta(delta, out);
    out.append(delta.line).append("\n");
  }

  void append_output(const loop::Delta& delta, std::string& out) const override {
    out += R"(,"message":{"role":"assistant")";
    append_member(out, "content", delta.content);
    if (!delta.thinking.empty()) append_member(out, "thinking", delta.thinking);
    if (!items_of(delta.tool_calls).empty()) append_member(out, "tool_calls", *delta.tool_calls);
    out += '}';
  }
};

class GenerateEncoder final : public NativeEncoder {
 public:
  using NativeEncoder::NativeEncoder;

 private:
  void append_output(const loop::Delta& delta, std::string& out) const override {
    append_member(out, "response", delta.content);
    if (!delta.thinking.empty()) append_member(out, "thinking", delta.thinking);
  }
};

json::object read_call(Members call) {
  Members function = call.members("function");
  json::object called;
  set_if_any(called, "index", function.integer("index"));
  called["name"] = function.text("name");
  called["arguments"] = function.object("arguments");
  json::object known;
  set_if_any(known, "id", call.text("id"));
  known["function"] = function.rest(std::move(called));
  return call.rest(std::move(known));
}

json::object read_message(Members source) {
  Message message{.role = to_lower(source.text("role")),
                  .content = source.text("content"),
                  .thinking = source.text("thinking"),
                  .images = source.array("images"),
                  .tool_calls = source.array("tool_calls"),
                  .tool_name = source.text("tool_name"),
                  .tool_call_id = source.text("tool_call_id")};
  for (json::value& call : message.tool_calls) call = read_call(Members(std::move(call)));
  return source.rest(std::move(message).to_object());
}

// Reads what both routes take, and keeps whatever is still unread.
void read_settings(Members& body, loop::ChatRequest& request) {
  request.model = body.text("model");
  request.stream = body.flag("stream", true);
  json::object known;
  for (const auto* key : {"options", "format", "think", "keep_alive", "truncate", "shift",
                          "logprobs", "top_logprobs", "_debug_render_only"}) {
    set_if_any(known, key, body.any(key));
  }
  request.fields = body.rest(std::move(known));
}

}  // namespace

Decoded decode_chat(Members body) {
  loop::ChatRequest request{.messages = body.array("messages"),
                            .tools = read_tools(body.array("tools")),
                            .tool_choice = read_tool_choice(body.any("tool_choice"))};
  if (request.messages.empty()) throw Untranslated();
  for (json::value& message : request.messages) message = read_message(Members(std::move(message)));
  read_settings(body, request);
  request.accepts_thinking = JsonView(request.fields)["think"].boolean(true);
  auto encoder = std::make_unique<ChatEncoder>(request.stream);
  return {std::move(request), std::move(encoder)};
}

Decoded decode_generate(Members body) {
  const bool is_completion = body.flag("raw") || !body.text("suffix").empty() ||
                             !body.text("template").empty() || !body.array("context").empty();
  const bool wants_image = body.any("width").is_number() || body.any("height").is_number();
  Message prompt{.role = "user", .content = body.text("prompt"), .images = body.array("images")};
  if (is_completion || wants_image || prompt.content.empty()) throw Untranslated();

  Conversation conversation;
  Message system{.role = "system", .content = body.text("system")};
  if (!system.empty()) conversation.add(std::move(system));
  conversation.add(std::move(prompt));
  loop::ChatRequest request{.messages = std::move(conversation).to_array(), .one_shot = true};
  // These mean nothing here, and must not reach /api/chat as unknown fields.
  for (const auto* key : {"messages", "tools"}) body.any(key);
  read_settings(body, request);
  // The CLI prints thinking to its standard output, which may be a pipe.
  const JsonView think = JsonView(request.fields)["think"];
  request.accepts_thinking = think && think.boolean(true);
  auto encoder = std::make_unique<GenerateEncoder>(request.stream);
  return {std::move(request), std::move(encoder)};
}

std::string ollama_error(int /*status*/, std::string_view message) {
  return to_json(json::object{{"error", valid_utf8(message)}});
}

}  // namespace mcpd::dialects
