#pragma once

#include "base/async.h"
#include "base/json.h"
#include "config/loader.h"

// The subcommands. Each prints its result and returns the exit code, or throws Error.
namespace mcpd::commands {

inline constexpr int failed = 1;
inline constexpr int usage_error = 2;
inline constexpr int not_running = 3;

enum class Format { text, json };

// Runs the daemon until SIGTERM or SIGINT, reloading on SIGHUP and when a config file changes.
Task<int> serve(config::Loader loader);

Task<int> status(config::Loader loader, Format format);
Task<int> list_tools(config::Loader loader, Format format);
Task<int> doctor(config::Loader loader, Format format);

// What /mcpd/tools says, as a table.
void print_tools(JsonView listing);

// For scripts/run: the daemon's address and Ollama's, on one line.
int addresses(config::Loader loader);

struct Call {
  std::string tool;                    // SERVER/TOOL
  std::vector<std::string> arguments;  // one JSON object, or NAME=VALUE pairs
};
Task<int> call(config::Loader loader, Call call, Format format);

struct Chat {
  std::string model;
  std::vector<std::string> words;  // a prompt to answer once
};
Task<int> chat(config::Loader loader, Chat chat, Format format);

// Without `import_all`, asks about each file that it finds if there is a terminal to ask on.
int init(const config::Loader& loader, bool import_all, Format format);

// The lines typed into `chat`.
std::filesystem::path chat_history_file(const config::Environment& environment);
int forget(const config::Environment& environment);

struct Service {
#ifdef __APPLE__
  std::string manager = "launchd";
#else
  std::string manager = "systemd";
#endif
  bool files_only = false;
};
int install_service(config::Loader loader, const Service& service);
int uninstall_service(const config::Environment& environment, const Service& service);

}  // namespace mcpd::commands
