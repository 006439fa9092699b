// Replies of OpenAI's /v1/responses.

#include "proxy/dialects/codecs.h"
#include "proxy/dialects/openai.h"
#include "proxy/dialects/reply.h"

namespace mcpd::dialects {
namespace {

json::object text_part(std::string_view text) {
  return {{"type", "output_text"},
          {"text", text},
          {"annotations", json::array()},
          {"logprobs", json::array()}};
}

json::object message_item(std::string_view id, std::string_view status, json::array content) {
  return {{"id", id},
          {"type", "message"},
          {"status", status},
          {"role", "assistant"},
          {"content", std::move(content)}};
}

// Like Ollama, we put the thinking itself where clients send back an encrypted copy.
json::object reasoning_item(std::string_view id, std::string_view text) {
  const json::object summary{{"type", "summary_text"}, {"text", text}};
  return {{"id", id},
          {"type", "reasoning"},
          {"summary", json::array{summary}},
          {"encrypted_content", text}};
}

json::object call_item(JsonView call) {
  return {{"id", new_id("fc_")},
          {"type", "function_call"},
          {"status", "completed"},
          {"call_id", call["id"].text()},
          {"name", call["function"]["name"].text()},
          {"arguments", to_json(call["function"]["arguments"].object())}};
}

json::object usage_of(const loop::Finish& finish) {
  const Usage usage(finish);
  return {{"input_tokens", usage.input},
          {"output_tokens", usage.output},
          {"total_tokens", usage.input + usage.output},
          {"input_tokens_details", {{"cached_tokens", 0}}},
          {"output_tokens_details", {{"reasoning_tokens", 0}}}};
}

json::object new_response() {
  json::object response{{"id", new_id("resp_")},
                        {"object", "response"},
                        {"created_at", unix_time()},
                        {"status", "in_progress"},
                        {"output", json::array()},
                        {"tool_choice", "auto"},
                        {"parallel_tool_calls", true},
                        {"presence_penalty", 0},
                        {"frequency_penalty", 0},
                        {"top_logprobs", 0},
                        {"store", false},
                        {"background", false},
                        {"service_tier", "default"},
                        {"metadata", json::object()}};
  for (const auto* key : {"completed_at", "incomplete_details", "previous_response_id", "error",
                          "usage", "max_tool_calls", "safety_identifier", "prompt_cache_key"}) {
    response[key] = nullptr;
  }
  return response;
}

// Each run of thinking or of text is an item of its own, closed before the next one opens.
class ResponsesEncoder final : public ReplyEncoder {
 public:
  ResponsesEncoder(bool stream, const json::object& echo) : ReplyEncoder(stream) {
    response_.insert(echo.begin(), echo.end());
  }

  void fail(const loop::Failure& failure, std::string& out) override {
    begin(out);
    close_item(out);
    const json::object details = error_details(failure.status, failure.message);
    const json::object error{{"code", "server_error"}, {"message", details.at("message")}};
    // The API describes the flat members, but its SDKs raise only for the nested one.
    json::object event = error;
    event.insert({{"param", nullptr}, {"error", details}});
    emit("error", event, out);
    response_["status"] = "failed";
    response_["error"] = error;
    emit("response.failed", {{"response", response_}}, out);
  }

  void keep_alive(std::string& out) override {
    begin(out);
    out += ": keep-alive\n\n";
  }

 private:
  enum class Item { none, reasoning, message };

  void stream_delta(const loop::Delta& delta, std::string& out) override {
    begin(out);
    if (!delta.thinking.empty()) add_text(Item::reasoning, delta.thinking, out);
    if (!delta.content.empty()) add_text(Item::message, delta.content, out);
    for (const JsonView call : items_of(delta.tool_calls)) add_call(call, out);
  }

  void stream_finish(const loop::Finish& finish, std::string& out) override {
    begin(out);
    close_item(out);
    emit("response.completed", {{"response", completed(finish)}}, out);
  }

  void write_whole(const WholeReply& reply, const loop::Finish& finish, std::string& out) override {
    if (!reply.thinking.empty()) output().push_back(reasoning_item(new_id("rs_"), reply.thinking));
    if (!reply.content.empty() || reply.tool_calls.empty()) {
      output().push_back(message_item(new_id("msg_"), "completed", {text_part(reply.content)}));
    }
    for (const JsonView call : reply.tool_calls) output().push_back(call_item(call));
    append_json(out, completed(finish));
    out += '\n';
  }

  void begin(std::string& out) {
    if (sequence_ > 0) return;
    response_["model"] = model();
    emit("response.created", {{"response", response_}}, out);
    emit("response.in_progress", {{"response", response_}}, out);
  }

  json::object completed(const loop::Finish& finish) {
    response_["model"] = model();
    response_["status"] = "completed";
    response_["completed_at"] = unix_time();
    response_["usage"] = usage_of(finish);
    return with_approval(std::move(response_), finish);
  }

  void add_text(Item kind, std::string_view text, std::string& out) {
    if (open_ != kind) open_item(kind, out);
    text_ += text;
    const bool reasons = kind == Item::reasoning;
    open_item_event(
        reasons ? "response.reasoning_summary_text.delta" : "response.output_text.delta", out);
    out += reasons ? R"(,"summary_index":0)" : R"(,"content_index":0,"logprobs":[])";
    append_member(out, "delta", text);
    out += "}\n\n";
  }

  void add_call(JsonView call, std::string& out) {
    close_item(out);
    json::object item = call_item(call);
    json::object begun = item;
    begun["status"] = "in_progress";
    begun["arguments"] = "";
    announce(begun, out);
    emit_for_item("response.function_call_arguments.delta", {{"delta", item["arguments"]}}, out);
    emit_for_item("response.function_call_arguments.done", {{"arguments", item["arguments"]}}, out);
    conclude(std::move(item), out);
  }

  void open_item(Item kind, std::string& out) {
    close_item(out);
    open_ = kind;
    if (kind == Item::reasoning) {
      announce({{"id", new_id("rs_")}, {"type", "reasoning"}, {"summary", json::array()}}, out);
    } else {
      announce(message_item(new_id("msg_"), "in_progress", {}), out);
      emit_for_item("response.content_part.added", {{"content_index", 0}, {"part", text_part("")}},
                    out);
    }
  }

  void close_item(std::string& out) {
    if (open_ == Item::reasoning) {
      emit_for_item("response.reasoning_summary_text.done", {{"summary_index", 0}, {"text", text_}},
                    out);
      conclude(reasoning_item(item_id_, text_), out);
    } else if (open_ == Item::message) {
      const json::object part = text_part(text_);
      emit_for_item("response.output_text.done",
                    {{"content_index", 0}, {"text", text_}, {"logprobs", json::array()}}, out);
      emit_for_item("response.content_part.done", {{"content_index", 0}, {"part", part}}, out);
      conclude(message_item(item_id_, "completed", {part}), out);
    }
    open_ = Item::none;
    text_.clear();
  }

  void announce(const json::object& item, std::string& out) {
    item_id_ = JsonView(item)["id"].text();
    emit("response.output_item.added", {{"output_index", output().size()}, {"item", item}}, out);
  }

  void conclude(json::object item, std::string& out) {
    emit("response.output_item.done", {{"output_index", output().size()}, {"item", item}}, out);
    output().push_back(std::move(item));
  }

  void emit(std::string_view type, const json::object& members, std::string& out) {
    open_numbered_event(type, out);
    close_event(out, members);
  }

  void emit_for_item(std::string_view type, const json::object& members, std::string& out) {
    open_item_event(type, out);
    close_event(out, members);
  }

  void open_numbered_event(std::string_view type, std::string& out) {
    open_event(out, type);
    append_member(out, "sequence_number", sequence_++);
  }

  void open_item_event(std::string_view type, std::string& out) {
    open_numbered_event(type, out);
    append_member(out, "item_id", item_id_);
    append_member(out, "output_index", output().size());
  }

  json::array& output() { return response_["output"].get_array(); }

  json::object response_ = new_response();
  size_t sequence_ = 0;
  Item open_ = Item::none;
  std::string item_id_;
  std::string text_;  // of the open item
};

}  // namespace

std::unique_ptr<Encoder> make_responses_encoder(bool stream, const json::object& echo) {
  return std::make_unique<ResponsesEncoder>(stream, echo);
}

}  // namespace mcpd::dialects
