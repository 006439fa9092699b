#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/http_message.h"
#include "base/log.h"
#include "base/url.h"

// The validated configuration, with its defaults. docs/configuration.md describes each key.
namespace mcpd::config {

using Globs = std::vector<std::string>;

// What makes a server the same server: a change here restarts it.
struct Launch {
  std::string command;  // empty for a server that is reached by `url`
  std::vector<std::string> args;
  std::map<std::string, std::string> env;
  std::filesystem::path cwd;
  std::optional<Url> url;
  http::Headers headers;
  // Why it cannot start, such as an unset variable. The other servers are not affected.
  std::string problem;

  bool operator==(const Launch&) const = default;
};

// Globs over the server's own tool names.
struct Policy {
  Globs only = {"*"};
  Globs deny;
  Globs ask;
  Globs allow;

  bool operator==(const Policy&) const = default;
};

enum class Origin {
  table,        // a [servers.NAME] table
  import,       // an imported file; a table of its name may add to its policy
  json_config,  // a JSON file that is the whole config
};

struct Server {
  std::string name;
  Launch launch;
  Policy policy;
  std::chrono::milliseconds timeout = std::chrono::seconds(60);
  bool lazy = false;
  std::chrono::milliseconds idle_timeout = std::chrono::minutes(5);
  // The clock, which holds nothing of the user's.
  bool built_in = false;
  // The file that defines it.
  std::filesystem::path source;
  Origin origin = Origin::table;

  bool operator==(const Server&) const = default;
};

enum class ToolMode { automatic, native, prompt };
enum class Activity { thinking, content, off };
enum class Memory { disk, ram, off };

struct Chat {
  int max_rounds = 10;
  std::string system_prompt;
  ToolMode tool_mode = ToolMode::automatic;
  // Unset means the wording in proxy/tools.
  std::optional<std::string> system_prompt_prefix;
  std::optional<std::string> tool_response_instruction;
  Activity activity = Activity::thinking;
  Memory memory = Memory::disk;
  // Over the text of a lone user message. Unset means the patterns in proxy/loop.
  std::optional<Globs> background_patterns;
};

struct Ollama {
  Url url{.host = "127.0.0.1", .port = "11434"};
  http::Headers headers;
  std::string model;
  std::optional<int> num_ctx;
  std::string embedding_model;

  bool operator==(const Ollama&) const = default;
};

// The [state] table.
struct State {
  int memory_days = 7;
  int memory_megabytes = 256;
  bool audit = true;
  bool audit_arguments = false;
};

struct Listen {
  std::string host = "127.0.0.1";  // an IP address, without brackets
  uint16_t port = 11435;           // 0 takes any free port

  bool operator==(const Listen&) const = default;
};

// An address range. IPv4 is held in its IPv6-mapped form, so `prefix_bits` is 96 more.
struct Network {
  std::array<unsigned char, 16> address{};
  int prefix_bits = 128;
};

struct Config {
  Listen listen;
  std::vector<std::string> api_keys;
  std::vector<Network> allow_from;
  Globs origins;
  log::Level log_level = log::Level::info;
  Ollama ollama;
  State state;
  Chat chat;
  // Each [models."glob"] table laid over [chat], in the order in which they are tried.
  std::vector<std::pair<std::string, Chat>> models;
  // The enabled ones, by name.
  std::vector<Server> servers;
  // The config file and its imports, present or not.
  std::vector<std::filesystem::path> files;
  // The names in every ${VAR}, set or not.
  std::set<std::string> variables;
  // What looks wrong but stops nothing, such as a missing import.
  std::vector<std::string> warnings;

  const Chat& chat_for(std::string_view model) const;
};

}  // namespace mcpd::config
