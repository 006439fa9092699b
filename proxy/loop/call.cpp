#include "proxy/loop/call.h"

namespace mcpd::loop {

void Call::refuse(std::string why, std::string explanation) {
  step = Step::nothing;
  decision = std::move(why);
  result = {.text = std::move(explanation), .failed = true};
}

json::object Call::to_wire(size_t index) const {
  return {{"id", id},
          {"function", json::object{{"index", index}, {"name", name}, {"arguments", arguments}}}};
}

json::object Call::to_result_message() const {
  json::object message{
      {"role", "tool"}, {"content", result.text}, {"tool_name", name}, {"tool_call_id", id}};
  if (!result.images.empty()) message["images"] = result.images;
  return message;
}

}  // namespace mcpd::loop
