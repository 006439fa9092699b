// OpenAI's /v1/chat/completions.

#include "base/text.h"
#include "proxy/dialects/codecs.h"
#include "proxy/dialects/conversation.h"
#include "proxy/dialects/openai.h"
#include "proxy/dialects/reply.h"

namespace mcpd::dialects {
namespace {

json::array to_openai_calls(const json::array& calls) {
  json::array converted;
  for (const JsonView call : calls) {
    const JsonView function = call["function"];
    converted.push_back({{"id", call["id"].text()},
                         {"index", function["index"].integer()},
                         {"type", "function"},
                         {"function",
                          {{"name", function["name"].text()},
                           {"arguments", to_json(function["arguments"].object())}}}});
  }
  return converted;
}

json::object usage_of(const loop::Finish& finish) {
  const Usage usage(finish);
  return {{"prompt_tokens", usage.input},
          {"completion_tokens", usage.output},
          {"total_tokens", usage.input + usage.output}};
}

class CompletionEncoder final : public ReplyEncoder {
 public:
  CompletionEncoder(bool stream, bool include_usage)
      : ReplyEncoder(stream), include_usage_(include_usage) {}

  void fail(const loop::Failure& failure, std::string& out) override {
    out.append("data: ").append(openai_error(failure.status, failure.message)).append("\n\n");
  }

  void keep_alive(std::string& out) override { stream_delta({}, out); }

 private:
  void stream_delta(const loop::Delta& delta, std::string& out) override {
    // Clients take a chunk for either reasoning or an answer.
    const bool answers = !delta.content.empty() || !items_of(delta.tool_calls).empty();
    if (answers && !delta.thinking.empty()) {
      stream_delta({.thinking = delta.thinking, .logprobs = delta.logprobs}, out);
      return stream_delta({.content = delta.content, .tool_calls = delta.tool_calls}, out);
    }
    open(out);
    append_choice(delta, "", out);
    close({}, out);
  }

  void stream_finish(const loop::Finish& finish, std::string& out) override {
    open(out);
    append_choice({}, finish_reason(finish), out);
    close(with_approval({}, finish), out);
    if (include_usage_) {
      open(out);
      close({{"usage", usage_of(finish)}}, out);
    }
    out += "data: [DONE]\n\n";
  }

  void write_whole(const WholeReply& reply, const loop::Finish& finish, std::string& out) override {
    open(out);
    append_choice({reply.content, reply.thinking, &reply.tool_calls, &reply.logprobs},
                  finish_reason(finish), out);
    json::object last{{"usage", usage_of(finish)}};
    set_if_any(last, "_debug_info", JsonView(finish.fields)["_debug_info"].value());
    close(with_approval(std::move(last), finish), out);
  }

  // Writes a chunk, or the whole reply, as far as the inside of "choices".
  void open(std::string& out) {
    if (opening_.empty()) {
      opening_ = fmt::format(R"({}{{"id":"{}","object":"chat.completion{}","created":{})",
                             streams() ? "data: " : "", new_id("chatcmpl-"),
                             streams() ? ".chunk" : "", unix_time());
      append_member(opening_, "model", model());
      opening_ += R"(,"system_fingerprint":"fp_ollama","choices":[)";
    }
    out += opening_;
  }

  void append_choice(const loop::Delta& delta, std::string_view reason, std::string& out) const {
    out += streams() ? R"({"index":0,"delta":)" : R"({"index":0,"message":)";
    out += R"({"role":"assistant")";
    append_member(out, "content", delta.content);
    if (!delta.thinking.empty()) append_member(out, "reasoning", delta.thinking);
    if (!items_of(delta.tool_calls).empty()) {
      append_member(out, "tool_calls", to_openai_calls(*delta.tool_calls));
    }
    out += '}';
    if (reason.empty()) {
      out += R"(,"finish_reason":null)";
    } else {
      append_member(out, "finish_reason", reason);
    }
    if (!items_of(delta.logprobs).empty()) {
      out.append(R"(,"logprobs":{"content":)").append(to_json(*delta.logprobs)).append("}");
    }
    out += '}';
  }

  void close(const json::object& members, std::string& out) const {
    out += ']';
    close_object(out, members);
    out += streams() ? "\n\n" : "\n";
  }

  std::string_view finish_reason(const loop::Finish& finish) const {
    return has_called_tools() ? "tool_calls" : JsonView(finish.fields)["done_reason"].text();
  }

  bool include_usage_;
  std::string opening_;
};

json::array read_calls(json::array calls) {
  for (json::value& item : calls) {
    Members call(std::move(item));
    Members function = call.members("function");
    item = tool_call(call.text("id"), function.text("name"),
                     read_arguments(function.text("arguments")));
  }
  return calls;
}

void read_part(Members part, Message& message) {
  const json::string type = part.text("type");
  if (type == "text") {
    if (message.role == "tool" && !message.content.empty()) message.content += "\n";
    append(message.content, part.text("text"));
  } else if (type == "image_url") {
    json::value image = part.any("image_url");
    message.images.push_back(read_image_url(
        image.is_string() ? std::move(image.get_string()) : Members(std::move(image)).text("url")));
  } else if (type == "input_audio") {
    message.images.push_back(part.members("input_audio").text("data"));
  } else {
    throw Untranslated();
  }
}

void read_message(Members source, Conversation& conversation) {
  Message message{.role = to_lower(source.text("role")),
                  .thinking = source.text("reasoning"),
                  .tool_calls = read_calls(source.array("tool_calls")),
                  .tool_call_id = source.text("tool_call_id")};
  if (message.role == "tool") message.tool_name = source.text("name");
  json::value content = source.any("content");
  if (content.is_string()) {
    message.content = std::move(content.get_string());
  } else if (!content.is_array()) {
    if (message.tool_calls.empty()) throw Untranslated();
  } else if (message.role == "assistant" || message.role == "tool") {
    for (json::value& part : content.get_array()) read_part(Members(std::move(part)), message);
  } else {
    // Ollama makes a message of each part, which keeps images in their places among the text.
    for (json::value& part : content.get_array()) {
      Message piece{.role = message.role};
      read_part(Members(std::move(part)), piece);
      conversation.add(std::move(piece));
    }
    return;
  }
  conversation.add(std::move(message));
}

json::array read_stops(json::value stop) {
  if (!stop.is_array()) stop = json::array{std::move(stop)};
  json::array stops;
  std::ranges::copy_if(stop.get_array(), std::back_inserter(stops), &json::value::is_string);
  return stops;
}

json::object read_options(Members& body) {
  json::object options{{"temperature", or_one(body.number("temperature"))},
                       {"top_p", or_one(body.number("top_p"))}};
  set_if_any(options, "num_predict", body.integer("max_tokens"));
  set_if_any(options, "num_predict", body.integer("max_completion_tokens"));
  set_if_any(options, "seed", body.integer("seed"));
  set_if_any(options, "frequency_penalty", body.number("frequency_penalty"));
  set_if_any(options, "presence_penalty", body.number("presence_penalty"));
  set_if_any(options, "stop", read_stops(body.any("stop")));
  return options;
}

json::object read_fields(Members& body) {
  json::object fields{{"options", read_options(body)}};
  Members format = body.members("response_format");
  set_if_any(fields, "format",
             read_format(format.text("type"), format.members("json_schema").any("schema")));
  json::string effort = body.members("reasoning").text("effort");
  set_if_any(fields, "think", read_effort(effort.empty() ? body.text("reasoning_effort") : effort));
  set_if_any(fields, "top_logprobs", body.integer("top_logprobs"));
  for (const auto* key : {"logprobs", "_debug_render_only"}) {
    if (body.flag(key)) fields[key] = true;
  }
  return fields;
}

}  // namespace

Decoded decode_chat_completions(Members body) {
  Conversation conversation;
  for (json::value& message : body.array("messages")) {
    read_message(Members(std::move(message)), conversation);
  }
  loop::ChatRequest request{.model = std::string(body.text("model")),
                            .messages = std::move(conversation).to_array(),
                            .tools = read_tools(body.array("tools")),
                            .fields = read_fields(body),
                            .tool_choice = read_tool_choice(body.any("tool_choice")),
                            .stream = body.flag("stream")};
  request.accepts_thinking = JsonView(request.fields)["think"].boolean(true);
  auto encoder = std::make_unique<CompletionEncoder>(
      request.stream, body.members("stream_options").flag("include_usage"));
  return {std::move(request), std::move(encoder)};
}

}  // namespace mcpd::dialects
