#include "proxy/ollama/models.h"

#include "base/text.h"

namespace mcpd::ollama {
namespace {

// After this long, one cheap request checks that the model was not replaced behind our back.
constexpr auto trusted_for = std::chrono::minutes(1);
// A model that sat unused for this long has been unloaded, and Ollama may have been restarted
// with another default context.
constexpr auto loaded_for = std::chrono::minutes(5);
constexpr int64_t smallest_default_context = 4096;
constexpr size_t max_known = 256;

// As /api/tags and /api/ps spell it, but for case.
std::string full_name(std::string_view name) {
  const bool tagged = name.substr(name.find_last_of('/') + 1).contains(':');
  return to_lower(name) + (tagged ? "" : ":latest");
}

JsonView find_listed(JsonView listing, std::string_view name) {
  for (const JsonView model : listing["models"].array()) {
    if (equal_ignoring_case(model["name"].text(), name)) return model;
  }
  return {};
}

int64_t modelfile_context(std::string_view parameters) {
  static constexpr std::string_view key = "num_ctx";
  for (const auto line : split(parameters, '\n')) {
    if (!line.starts_with(key)) continue;
    // Not an integer: Go prints a large one as 1.048576e+06.
    const double size = std::strtod(std::string(line.substr(key.size())).c_str(), nullptr);
    return size > 0 ? static_cast<int64_t>(std::min(size, 1e9)) : 0;
  }
  return 0;
}

// Loads the model as the chat is about to, so that nothing is loaded twice. Returns 0 if Ollama
// will not say; the chat itself then gets the reason.
Task<int64_t> loaded_context(Upstream& upstream, const std::string& name, JsonView fields,
                             const http::Headers& headers) {
  json::object load{{"model", name}, {"options", fields["options"].value()}};
  try {
    co_await upstream.ask("/api/chat", std::move(load), headers);
    const json::value running = co_await upstream.ask("/api/ps", std::nullopt, headers);
    co_return find_listed(running, full_name(name))["context_length"].integer();
  } catch (const Refusal&) {
    co_return 0;
  }
}

Task<std::string> digest_of(Upstream& upstream, const std::string& name,
                            const http::Headers& headers) {
  const json::value installed = co_await upstream.ask("/api/tags", std::nullopt, headers);
  co_return find_listed(installed, name)["digest"].string();
}

}  // namespace

Models::Known Models::read_show(JsonView show) {
  const json::array& capabilities = show["capabilities"].array();
  const auto can = [&](const char* what) {
    return std::ranges::find(capabilities, json::value(what)) != capabilities.end();
  };
  const JsonView info = show["model_info"];
  Known known{
      .model = {.chats = can("completion"),
                .tools = can("tools"),
                .vision = can("vision"),
                .thinking = can("thinking"),
                .system = show["system"].string()},
      .trained_context = info[info["general.architecture"].string() + ".context_length"].integer(),
      .own_context = modelfile_context(show["parameters"].text()),
      .remote = static_cast<bool>(show["remote_host"])};
  for (const JsonView message : show["messages"].array()) {
    known.model.preamble += message["content"].text();
  }
  return known;
}

Task<Model> Models::lookup(Upstream& upstream, std::string name, const json::object& fields,
                           http::Headers headers) {
  const std::string key = full_name(name);
  const auto now = Clock::now();
  // A copy, since other chats change the map while this one waits.
  const auto found = known_.find(key);
  const bool is_new = found == known_.end();
  Known known = is_new ? Known() : found->second;

  if (is_new || now - known.checked > trusted_for) {
    std::string digest = co_await digest_of(upstream, key, headers);
    if (is_new || digest != known.digest) {
      known = read_show(co_await upstream.ask("/api/show", json::object{{"model", name}}, headers));
      known.digest = std::move(digest);
      // Only a model that runs elsewhere can be shown without being listed.
      known.remote = known.remote || (known.digest.empty() && key.ends_with("cloud"));
    }
    known.checked = now;
  }
  if (now - std::exchange(known.used, now) > loaded_for) known.default_context = 0;

  int64_t context = JsonView(fields)["options"]["num_ctx"].integer();
  if (context <= 0) context = known.own_context;
  if (context <= 0 && known.remote) context = known.trained_context;
  if (context <= 0) {
    if (known.default_context <= 0) {
      known.default_context = co_await loaded_context(upstream, name, fields, headers);
    }
    context = known.default_context > 0 ? known.default_context : smallest_default_context;
  }
  known.model.context =
      known.trained_context > 0 ? std::min(context, known.trained_context) : context;

  if (known_.size() >= max_known) known_.clear();
  co_return known_.insert_or_assign(key, std::move(known)).first->second.model;
}

Task<Model> Models::peek(Upstream& upstream, std::string name, int64_t num_ctx) {
  Known known = read_show(co_await upstream.ask("/api/show", json::object{{"model", name}}));
  int64_t context = num_ctx > 0 ? num_ctx : known.own_context;
  if (context <= 0 && known.remote) context = known.trained_context;
  if (context <= 0) {
    const json::value running = co_await upstream.ask("/api/ps");
    context =
        find_listed(running, full_name(name))["context_length"].integer(smallest_default_context);
  }
  known.model.context =
      known.trained_context > 0 ? std::min(context, known.trained_context) : context;
  co_return known.model;
}

void Models::set_token_ratio(std::string_view name, double ratio) {
  if (const auto found = known_.find(full_name(name)); found != known_.end()) {
    found->second.model.token_ratio = ratio;
  }
}

}  // namespace mcpd::ollama
