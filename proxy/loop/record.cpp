#include "proxy/loop/record.h"

#include "base/crypto.h"

namespace mcpd::loop {
namespace {

constexpr std::pair<Call::Step, std::string_view> step_names[] = {
    {Call::Step::run, "run"},
    {Call::Step::ask, "ask"},
    {Call::Step::load_tools, "load_tools"},
    {Call::Step::read_more, "read_more"},
    {Call::Step::hand_to_client, "client"},
    {Call::Step::nothing, "nothing"}};

json::object encode(const Call& call) {
  const auto* step = std::ranges::find(step_names, call.step, [](auto pair) { return pair.first; });
  return {{"id", call.id},
          {"name", call.name},
          {"arguments", call.arguments},
          {"step", step->second},
          {"server", call.server},
          {"tool", call.tool},
          {"decision", call.decision},
          {"result", loop::encode(call.result)}};
}

Call decode_call(JsonView stored) {
  Call call{.id = stored["id"].string(),
            .name = stored["name"].string(),
            .arguments = stored["arguments"].object(),
            .server = stored["server"].string(),
            .tool = stored["tool"].string(),
            .decision = stored["decision"].string(),
            .result = decode_result(stored["result"])};
  for (const auto& [step, name] : step_names) {
    if (name == stored["step"].text()) call.step = step;
  }
  return call;
}

}  // namespace

std::string Record::fingerprint() const {
  std::string told = fmt::format("{}", servers);
  for (const JsonView message : messages) {
    if (message["role"].text() == "tool") append_json(told, message["content"].value());
    append_json(told, message["images"].array());
    for (const JsonView call : message["tool_calls"].array()) {
      told += to_canonical_json(call["function"].value());
    }
  }
  return to_hex(sha256(told).substr(0, 8));
}

tools::ResultText result_or_unknown(std::optional<tools::ResultText> result) {
  if (result) return std::move(*result);
  return {.text =
              "The call was started and then interrupted, so its outcome is unknown. It was "
              "not run again. Tell the user, or check before you repeat it.",
          .failed = true};
}

json::object encode(const tools::ResultText& result) {
  return {{"text", result.text}, {"images", result.images}, {"failed", result.failed}};
}

json::object encode(const Record& record) {
  return {{"messages", record.messages},
          {"selection", record.selection},
          {"servers", json::array(record.servers.begin(), record.servers.end())}};
}

json::object encode(const Question& question) {
  json::array calls;
  for (const Call& call : question.calls) calls.push_back(encode(call));
  return {{"reference", question.reference},
          {"record", encode(question.record)},
          {"calls", std::move(calls)}};
}

tools::ResultText decode_result(JsonView stored) {
  return {.text = stored["text"].string(),
          .images = stored["images"].array(),
          .failed = stored["failed"].boolean()};
}

Record decode_record(JsonView stored) {
  Record record{.selection = stored["selection"].object()};
  for (const JsonView message : stored["messages"].array()) {
    record.messages.push_back(message.object());
  }
  for (const JsonView server : stored["servers"].array()) record.servers.insert(server.string());
  return record;
}

Question decode_question(JsonView stored) {
  Question question{.reference = stored["reference"].string(),
                    .record = decode_record(stored["record"])};
  for (const JsonView call : stored["calls"].array()) question.calls.push_back(decode_call(call));
  return question;
}

}  // namespace mcpd::loop
