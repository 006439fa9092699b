#include <iostream>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "config/servers.h"
#include "daemon/commands.h"
#include "daemon/terminal.h"

namespace mcpd::commands {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view config_template =
    R"(# ollama-mcpd reloads this file when it changes. `ollama-mcpd doctor` checks it.

# listen = "127.0.0.1:11435"
{imports}
[ollama]
# url = "http://127.0.0.1:11434"
# model = "qwen3:4b"  # when a request names none

[servers.clock]  # built in

# [servers.files]
# command = "npx"
# args = ["-y", "@modelcontextprotocol/server-filesystem", "~/notes"]
# allow = ["create_directory"]  # runs unasked, like the read-only tools
# deny = ["move_file"]          # never offered
)";

struct Found {
  std::string program;
  std::string path;  // as the config spells it
  std::vector<std::string> servers;
  bool imported = false;
};

std::vector<std::string> servers_in(const fs::path& file, const config::Environment& environment) {
  std::vector<std::string> warnings;
  config::Expander expander(environment);
  config::ServerList list(expander, {}, warnings);
  try {
    list.import(config::read_document(file));
  } catch (const Error&) {
    return {};
  }
  std::vector<std::string> names;
  for (const auto& server : list.finish()) {
    if (!server.built_in) names.push_back(server.name);
  }
  return names;
}

std::vector<Found> find_other_configs(const config::Environment& environment) {
  const fs::path home = environment.home();
#ifdef __APPLE__
  const fs::path settings = home / "Library/Application Support";
#else
  const fs::path settings = environment.config_home();
#endif
  const std::pair<const char*, fs::path> places[] = {
      {"Claude Desktop", settings / "Claude/claude_desktop_config.json"},
      {"Claude Code", home / ".claude.json"},
      {"Cursor", home / ".cursor/mcp.json"},
      {"VS Code", settings / "Code/User/mcp.json"},
      {"Windsurf", home / ".codeium/windsurf/mcp_config.json"},
      {"LM Studio", home / ".lmstudio/mcp.json"},
      {"Gemini CLI", home / ".gemini/settings.json"}};
  std::vector<Found> found;
  for (const auto& [program, file] : places) {
    auto servers = servers_in(file, environment);
    if (servers.empty()) continue;
    const fs::path relative = file.lexically_relative(home);
    found.push_back({.program = program,
                     .path = *relative.begin() == ".." ? file : "~" / relative,
                     .servers = std::move(servers)});
  }
  return found;
}

std::string describe(const Found& found) {
  return printable(
      fmt::format("{} ({}): {}", found.program, found.path, fmt::join(found.servers, ", ")));
}

bool user_wants(const Found& found) {
  std::cout << describe(found) << "\nUse these servers? [y/N] " << std::flush;
  std::string answer;
  std::getline(std::cin, answer);
  answer = to_lower(trim(answer));
  return answer == "y" || answer == "yes";
}

std::string config_text(const std::vector<Found>& others) {
  std::string lines;
  for (const Found& found : others) {
    lines += fmt::format("  {}{},  # {}\n", found.imported ? "" : "# ",
                         to_json(json::value(found.path)), found.program);
  }
  const std::string imports =
      others.empty() ? "# import = [\"~/.cursor/mcp.json\"]  # the servers of other programs\n"
                     : "\n# The servers of other programs.\nimport = [\n" + lines + "]\n";
  return fmt::format(config_template, fmt::arg("imports", imports));
}

[[noreturn]] void refuse_to_overwrite(const fs::path& file) {
  throw Error("{} exists and is left as it is; `ollama-mcpd doctor` checks it", file.string());
}

void report(const fs::path& file, const std::vector<Found>& others, Format format) {
  if (format == Format::json) {
    json::array list;
    for (const Found& found : others) {
      list.push_back(json::object{{"program", found.program},
                                  {"file", found.path},
                                  {"servers", json::value_from(found.servers)},
                                  {"imported", found.imported}});
    }
    return terminal::print_json(json::object{{"file", file.string()}, {"found", std::move(list)}});
  }
  fmt::println("Wrote {}", printable(file.string()));
  for (const Found& found : others) {
    fmt::println("  {} {}", found.imported ? "Imports" : "Uncomment its line to import",
                 describe(found));
  }
  fmt::println("Add your servers to it, then run `ollama-mcpd doctor`.");
}

}  // namespace

int init(const config::Loader& loader, bool import_all, Format format) {
  const fs::path& file = loader.file();
  if (fs::exists(fs::symlink_status(file))) refuse_to_overwrite(file);
  if (file.extension() != ".toml") throw Error("init writes TOML, so the name must end in .toml");

  const bool can_ask = format == Format::text && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
  std::vector<Found> others = find_other_configs(loader.environment());
  for (Found& found : others) found.imported = import_all || (can_ask && user_wants(found));
  if (!create_file(file, config_text(others))) refuse_to_overwrite(file);
  report(file, others, format);
  return 0;
}

}  // namespace mcpd::commands
