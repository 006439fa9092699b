#include "daemon/chat/models.h"

#include "daemon/terminal.h"

namespace mcpd::chat {
namespace {

constexpr int not_found = 404;

// Nothing for a model that cannot chat, such as one for embeddings.
Task<std::optional<Model>> look_up(Backend& backend, std::string name) {
  try {
    const json::value shown = co_await backend.ask("/api/show", json::object{{"model", name}});
    const json::array& abilities = JsonView(shown)["capabilities"].array();
    if (!std::ranges::contains(abilities, json::value("completion"))) co_return std::nullopt;
    co_return Model{name, std::ranges::contains(abilities, json::value("vision"))};
  } catch (const ollama::Refusal& refusal) {
    if (refusal.status != not_found) throw;
    throw Error("Ollama has no model \"{0}\"; `ollama pull {0}` gets it", name);
  }
}

}  // namespace

Task<Model> find_model(Backend& backend, std::string name) {
  if (name.empty()) name = backend.config().ollama.model;
  if (!name.empty()) {
    if (const auto model = co_await look_up(backend, name)) co_return *model;
    throw Error("{} is not a model that can chat", name);
  }
  // Ollama lists the newest first.
  const json::value installed = co_await backend.ask("/api/tags");
  for (const JsonView each : JsonView(installed)["models"].array()) {
    if (each["remote_host"]) continue;
    if (const auto model = co_await look_up(backend, each["name"].string())) co_return *model;
  }
  throw Error("Ollama has no local model to chat with; get one with `ollama pull NAME`");
}

Task<> print_models(Backend& backend, std::string current) {
  using terminal::Colour;
  const json::value installed = co_await backend.ask("/api/tags");
  std::vector<terminal::Row> rows;
  for (const JsonView each : JsonView(installed)["models"].array()) {
    const std::string name = each["name"].string();
    const bool in_use = name == current || name == current + ":latest";
    rows.push_back({{in_use ? "*" : ""},
                    {name, in_use ? Colour::bold : Colour::none},
                    {each["details"]["parameter_size"].string(), Colour::dim}});
  }
  terminal::print_table(rows);
}

}  // namespace mcpd::chat
