#include "config/settings.h"

#include "base/secrets.h"
#include "base/text.h"
#include "config/address.h"

namespace mcpd::config {
namespace {

constexpr std::string_view ollama_keys[] = {"url", "headers", "model", "num_ctx",
                                            "embedding_model"};
constexpr std::string_view state_keys[] = {"memory_days", "memory_megabytes", "audit",
                                           "audit_arguments"};
constexpr std::string_view chat_keys[] = {"max_rounds",
                                          "system_prompt",
                                          "tool_mode",
                                          "system_prompt_prefix",
                                          "tool_response_instruction",
                                          "activity",
                                          "memory",
                                          "background_patterns"};

std::string read_key(const Field& field, Expander& expander) {
  std::string key(trim(expander.confidential(field)));
  keep_secret(key);
  if (key.empty()) field.fail("a key must not be empty");
  if (!http::is_field_value(key)) field.fail("a key must be one line of text");
  return key;
}

std::string read_origin(const Field& field, Expander& expander) {
  std::string origin = expander.plain(field);
  if (origin.ends_with('/') && !origin.ends_with("://")) origin.pop_back();
  const size_t scheme_end = origin.find("://");
  if (scheme_end == std::string::npos ? !origin.starts_with('*') && origin != "null"
                                      : origin.find('/', scheme_end + 3) != std::string::npos) {
    field.fail("must be a scheme and a host without a path, such as https://chat.example");
  }
  return origin;
}

void read_access(const Field& root, Expander& expander, Config& config) {
  if (const auto listen = root.find("listen")) {
    config.listen = listen->require(parse_listen(expander.plain(*listen)));
  }
  if (const auto list = root.find("api_keys")) {
    for (const Field& item : list->items()) config.api_keys.push_back(read_key(item, expander));
  }
  if (const auto list = root.find("allow_from")) {
    for (const Field& item : list->items()) {
      config.allow_from.push_back(item.require(parse_network(expander.plain(item))));
    }
  }
  if (const auto list = root.find("origins")) {
    for (const Field& item : list->items()) config.origins.push_back(read_origin(item, expander));
  }
}

Ollama read_ollama(const Field& table, Expander& expander) {
  table.expect_keys(ollama_keys);
  Ollama ollama;
  if (const auto value = table.find("url")) ollama.url = expander.url(*value);
  if (const auto value = table.find("headers")) ollama.headers = expander.headers(*value);
  if (const auto value = table.find("model")) ollama.model = expander.plain(*value);
  if (const auto value = table.find("num_ctx")) ollama.num_ctx = value->integer(1, 100'000'000);
  if (const auto value = table.find("embedding_model")) {
    ollama.embedding_model = expander.plain(*value);
  }
  return ollama;
}

State read_state(const Field& table) {
  table.expect_keys(state_keys);
  State state;
  if (const auto value = table.find("memory_days")) state.memory_days = value->integer(1, 36'500);
  if (const auto value = table.find("memory_megabytes")) {
    state.memory_megabytes = value->integer(1, 1'000'000);
  }
  if (const auto value = table.find("audit")) state.audit = value->boolean();
  if (const auto value = table.find("audit_arguments")) state.audit_arguments = value->boolean();
  return state;
}

// Lays `table` over `chat`.
Chat read_chat(const Field& table, Chat chat) {
  // In the order of their enums.
  static constexpr std::string_view tool_modes[] = {"auto", "native", "prompt"};
  static constexpr std::string_view activities[] = {"thinking", "content", "off"};
  static constexpr std::string_view memories[] = {"disk", "ram", "off"};

  table.expect_keys(chat_keys);
  if (const auto value = table.find("max_rounds")) chat.max_rounds = value->integer(1, 1000);
  if (const auto value = table.find("system_prompt")) chat.system_prompt = value->text();
  if (const auto value = table.find("tool_mode")) {
    chat.tool_mode = static_cast<ToolMode>(value->choice(tool_modes));
  }
  if (const auto value = table.find("system_prompt_prefix")) {
    chat.system_prompt_prefix = value->text();
  }
  if (const auto value = table.find("tool_response_instruction")) {
    chat.tool_response_instruction = value->text();
  }
  if (const auto value = table.find("activity")) {
    chat.activity = static_cast<Activity>(value->choice(activities));
  }
  if (const auto value = table.find("memory")) {
    chat.memory = static_cast<Memory>(value->choice(memories));
  }
  if (const auto value = table.find("background_patterns")) {
    chat.background_patterns = value->texts();
  }
  return chat;
}

void read_models(const Field& table, Config& config) {
  for (const Field& model : table.members()) {
    config.models.emplace_back(model.key(), read_chat(model, config.chat));
  }
  // The most specific first, so that "*" hides nothing wherever it stands.
  std::ranges::stable_sort(config.models, std::greater(), [](const auto& model) {
    return std::ranges::count_if(model.first, [](char c) { return c != '*' && c != '?'; });
  });
}

void reject_strays(const Field& root, std::string_view table,
                   std::span<const std::string_view> keys) {
  for (const std::string_view key : keys) {
    if (const auto stray = root.find(key)) stray->fail(fmt::format("goes under [{}]", table));
  }
}

}  // namespace

Result<log::Level> parse_log_level(std::string_view text) {
  if (const auto level = log::parse_level(text)) return *level;
  return problem("must be debug, info, warn or error");
}

void read_settings(const Field& root, Expander& expander, Config& config) {
  static constexpr std::string_view keys[] = {"listen", "api_keys",  "allow_from", "origins",
                                              "import", "log_level", "ollama",     "chat",
                                              "models", "state",     "servers"};
  for (const auto* foreign : {"mcpServers", "mcp_servers"}) {
    if (const auto table = root.find(foreign))
      table->fail("unknown key; did you mean \"servers\"?");
  }
  reject_strays(root, "ollama", ollama_keys);
  reject_strays(root, "chat", chat_keys);
  reject_strays(root, "state", state_keys);
  root.expect_keys(keys);
  read_access(root, expander, config);
  if (const auto level = root.find("log_level")) {
    config.log_level = level->require(parse_log_level(level->text()));
  }
  if (const auto table = root.find("ollama")) config.ollama = read_ollama(*table, expander);
  if (const auto table = root.find("state")) config.state = read_state(*table);
  if (const auto table = root.find("chat")) config.chat = read_chat(*table, {});
  if (const auto table = root.find("models")) read_models(*table, config);
}

}  // namespace mcpd::config
