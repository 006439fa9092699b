#include "proxy/dialects/reply.h"

#include <ctime>

#include "base/crypto.h"

namespace mcpd::dialects {

std::string_view ReplyEncoder::content_type() const {
  return stream_ ? "text/event-stream" : "application/json";
}

void ReplyEncoder::delta(const loop::Delta& delta, std::string& out) {
  has_called_tools_ |= !items_of(delta.tool_calls).empty();
  if (stream_) return stream_delta(delta, out);
  whole_.content += delta.content;
  whole_.thinking += delta.thinking;
  std::ranges::copy(items_of(delta.tool_calls), std::back_inserter(whole_.tool_calls));
  std::ranges::copy(items_of(delta.logprobs), std::back_inserter(whole_.logprobs));
}

void ReplyEncoder::finish(const loop::Finish& finish, std::string& out) {
  if (stream_) return stream_finish(finish, out);
  write_whole(whole_, finish, out);
}

Usage::Usage(const loop::Finish& finish)
    : input(JsonView(finish.fields)["prompt_eval_count"].integer()),
      output(JsonView(finish.fields)["eval_count"].integer()) {}

const json::array& items_of(const json::array* array) {
  return array ? *array : JsonView().array();
}

void append_member(std::string& out, std::string_view key, std::string_view text) {
  out.append(",\"").append(key).append("\":");
  append_json_string(out, text);
}

void append_member(std::string& out, std::string_view key, const json::array& array) {
  out.append(",\"").append(key).append("\":");
  append_json(out, array);
}

void append_member(std::string& out, std::string_view key, size_t number) {
  out.append(",\"").append(key).append("\":").append(fmt::format_int(number).c_str());
}

void close_object(std::string& out, const json::object& members) {
  if (members.empty()) return out.push_back('}');
  const size_t brace = out.size();
  append_json(out, members);
  out[brace] = ',';
}

void open_event(std::string& out, std::string_view type) {
  out.append("event: ").append(type).append("\ndata: {\"type\":\"").append(type).append("\"");
}

void close_event(std::string& out, const json::object& members) {
  close_object(out, members);
  out += "\n\n";
}

json::object with_approval(json::object object, const loop::Finish& finish) {
  if (!finish.approval.empty()) object["mcp_approval"] = finish.approval;
  return object;
}

std::string new_id(std::string_view prefix) { return std::string(prefix) + random_id(16); }

int64_t unix_time() { return std::time(nullptr); }

}  // namespace mcpd::dialects
