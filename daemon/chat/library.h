#pragma once

#include "daemon/chat/backend.h"
#include "proxy/tools/results.h"

// The prompts and resources of the servers. Failures throw Error.
namespace mcpd::chat {

struct Entry {
  std::string server;
  json::object listed;  // as the server describes it

  std::string path() const { return fmt::format("{}/{}", server, JsonView(listed)["name"].text()); }
};

Task<> print_prompts(Backend& backend);
// `name` is SERVER/NAME, or NAME if only one server has it.
Task<Entry> find_prompt(Backend& backend, std::string name);
// As chat messages.
Task<json::array> get_prompt(Backend& backend, Entry prompt, json::object arguments, bool vision);

Task<> print_resources(Backend& backend);
// `words` is "SERVER URI", or the URI or name of a resource that only one server lists.
Task<tools::ResultText> read_resource(Backend& backend, std::string words, bool vision);

}  // namespace mcpd::chat
