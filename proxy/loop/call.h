#pragma once

#include <set>
#include <string>
#include <vector>

#include "proxy/tools/results.h"
#include "proxy/tools/toolbox.h"

namespace mcpd::loop {

using Names = std::set<std::string, std::less<>>;

// One call that the model made, from then until it has a result.
struct Call {
  // What is still to be done with it.
  enum class Step { run, ask, load_tools, read_more, hand_to_client, nothing };

  std::string id;
  std::string name;  // as the model knows it
  json::object arguments;
  Step step = Step::nothing;

  // For a server's tool. `definition` is null in a call that was read from storage.
  std::string server;
  std::string tool;
  const tools::Tool* definition = nullptr;

  std::string decision;  // why it runs or does not, as the audit log puts it
  tools::ResultText result;

  std::string path() const { return server + "/" + tool; }
  bool is_read_only() const { return definition && definition->original->read_only; }
  // Ends the call without running it. `explanation` is what the model reads.
  void refuse(std::string why, std::string explanation);

  // As an element of Ollama's `tool_calls`.
  json::object to_wire(size_t index) const;
  json::object to_result_message() const;
};

using Calls = std::vector<Call>;

}  // namespace mcpd::loop
