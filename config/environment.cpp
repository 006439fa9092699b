#include "config/environment.h"

#include <pwd.h>
#include <unistd.h>

extern "C" char** environ;  // NOLINT(readability-redundant-declaration): macOS has none

namespace mcpd::config {

namespace fs = std::filesystem;

Environment Environment::of_process() {
  Variables variables;
  for (char* const* entry = environ; *entry; ++entry) {
    const std::string_view text = *entry;
    const size_t equals = text.find('=');
    variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  // A system service or a container may have no HOME.
  if (variables["HOME"].empty()) {
    if (const passwd* user = getpwuid(getuid())) variables["HOME"] = user->pw_dir;
  }
  return Environment(std::move(variables));
}

const std::string* Environment::find(std::string_view name) const {
  const auto found = variables_.find(name);
  return found == variables_.end() ? nullptr : &found->second;
}

std::string Environment::get(std::string_view name) const {
  const std::string* value = find(name);
  return value ? *value : "";
}

fs::path Environment::home() const {
  if (get("HOME").empty()) throw Error("HOME is not set");
  return get("HOME");
}

fs::path Environment::base_folder(std::string_view variable, std::string_view under_home) const {
  const fs::path chosen = get(variable);
  return chosen.is_absolute() ? chosen : home() / under_home;
}

fs::path Environment::config_home() const { return base_folder("XDG_CONFIG_HOME", ".config"); }

fs::path Environment::config_file() const { return config_home() / "ollama-mcpd/config.toml"; }

fs::path Environment::state_folder() const {
  return base_folder("XDG_STATE_HOME", ".local/state") / "ollama-mcpd";
}

}  // namespace mcpd::config
