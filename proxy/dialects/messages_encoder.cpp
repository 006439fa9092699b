// Replies of Anthropic's /v1/messages.

#include <map>

#include "base/text.h"
#include "proxy/dialects/codecs.h"
#include "proxy/dialects/reply.h"

namespace mcpd::dialects {
namespace {

json::object error_details(int status, std::string_view message) {
  static const std::map<int, std::string_view> types{
      {400, "invalid_request_error"}, {401, "authentication_error"}, {403, "permission_error"},
      {404, "not_found_error"},       {429, "rate_limit_error"},     {503, "overloaded_error"}};
  return {{"type", types.contains(status) ? types.at(status) : "api_error"},
          {"message", valid_utf8(message)}};
}

// `kind` is "thinking" or "text", which names both the type of a block and its member.
json::object text_block(std::string_view kind, std::string_view text) {
  return {{"type", kind}, {kind, text}};
}

json::object call_block(JsonView call, const json::object& input) {
  return {{"type", "tool_use"},
          {"id", call["id"].text()},
          {"name", call["function"]["name"].text()},
          {"input", input}};
}

json::object usage_of(const loop::Finish& finish) {
  const Usage usage(finish);
  return {{"input_tokens", usage.input}, {"output_tokens", usage.output}};
}

// Each run of thinking or of text is a block of its own, closed before the next one opens.
class MessagesEncoder final : public ReplyEncoder {
 public:
  using ReplyEncoder::ReplyEncoder;

  void fail(const loop::Failure& failure, std::string& out) override {
    close_block(out);
    emit("error", {{"error", error_details(failure.status, failure.message)}}, out);
  }

  void keep_alive(std::string& out) override {
    begin(out);
    emit("ping", {}, out);
  }

 private:
  void stream_delta(const loop::Delta& delta, std::string& out) override {
    begin(out);
    if (!delta.thinking.empty()) add_text("thinking", delta.thinking, out);
    if (!delta.content.empty()) add_text("text", delta.content, out);
    for (const JsonView call : items_of(delta.tool_calls)) {
      open_block(call_block(call, {}), out);
      emit_delta("input_json", "partial_json", to_json(call["function"]["arguments"].object()),
                 out);
      close_block(out);
    }
  }

  void stream_finish(const loop::Finish& finish, std::string& out) override {
    begin(out);
    close_block(out);
    json::object last{{"delta", {{"stop_reason", stop_reason(finish)}}},
                      {"usage", usage_of(finish)}};
    emit("message_delta", with_approval(std::move(last), finish), out);
    emit("message_stop", {}, out);
  }

  void write_whole(const WholeReply& reply, const loop::Finish& finish, std::string& out) override {
    json::array content;
    if (!reply.thinking.empty()) content.push_back(text_block("thinking", reply.thinking));
    if (!reply.content.empty()) content.push_back(text_block("text", reply.content));
    for (const JsonView call : reply.tool_calls) {
      content.push_back(call_block(call, call["function"]["arguments"].object()));
    }
    json::object whole = message(std::move(content), finish);
    whole["stop_reason"] = stop_reason(finish);
    append_json(out, with_approval(std::move(whole), finish));
    out += '\n';
  }

  json::object message(json::array content, const loop::Finish& finish) const {
    return {{"id", new_id("msg_")},          {"type", "message"},
            {"role", "assistant"},           {"model", model()},
            {"content", std::move(content)}, {"usage", usage_of(finish)}};
  }

  std::string_view stop_reason(const loop::Finish& finish) const {
    if (has_called_tools()) return "tool_use";
    return JsonView(finish.fields)["done_reason"].text() == "length" ? "max_tokens" : "end_turn";
  }

  void begin(std::string& out) {
    if (!std::exchange(begun_, true)) emit("message_start", {{"message", message({}, {})}}, out);
  }

  void add_text(std::string_view kind, std::string_view text, std::string& out) {
    if (open_ != kind) open_block(text_block(kind, ""), out);
    emit_delta(kind, kind, text, out);
  }

  void open_block(const json::object& block, std::string& out) {
    close_block(out);
    open_ = JsonView(block)["type"].text();
    emit("content_block_start", {{"index", index_}, {"content_block", block}}, out);
  }

  void close_block(std::string& out) {
    if (!std::exchange(open_, "").empty()) emit("content_block_stop", {{"index", index_++}}, out);
  }

  void emit_delta(std::string_view kind, std::string_view key, std::string_view text,
                  std::string& out) const {
    open_event(out, "content_block_delta");
    append_member(out, "index", index_);
    out.append(R"(,"delta":{"type":")").append(kind).append("_delta\"");
    append_member(out, key, text);
    out += "}}\n\n";
  }

  static void emit(std::string_view type, const json::object& members, std::string& out) {
    open_event(out, type);
    close_event(out, members);
  }

  bool begun_ = false;
  size_t index_ = 0;
  std::string open_;  // the type of the open block, if any
};

}  // namespace

std::unique_ptr<Encoder> make_messages_encoder(bool stream) {
  return std::make_unique<MessagesEncoder>(stream);
}

std::string anthropic_error(int status, std::string_view message) {
  return to_json(json::object{{"type", "error"},
                              {"error", error_details(status, message)},
                              {"request_id", new_id("req_")}});
}

}  // namespace mcpd::dialects
