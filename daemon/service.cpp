#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "daemon/client.h"
#include "daemon/commands.h"
#include "daemon/service_files.h"
#include "daemon/terminal.h"

extern "C" char** environ;  // NOLINT(readability-redundant-declaration): macOS has none

namespace mcpd::commands {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr size_t max_environment_bytes = size_t{1} << 20;

// What differs between systemd and launchd.
struct Manager {
  fs::path file;
  std::string (*write)(const ServiceDefinition&);
  Words stop;
  std::vector<Words> start;
  std::string hint;
};

fs::path environment_path(const config::Environment& environment) {
  return environment.config_file().replace_filename("environment");
}

fs::path log_path(const config::Environment& environment) {
  return environment.state_folder() / "daemon.log";
}

Manager manager_of(const Service& service, const config::Environment& environment) {
  if (service.manager == "launchd") {
    const fs::path file = environment.home() / "Library/LaunchAgents/ollama-mcpd.plist";
    const std::string domain = fmt::format("gui/{}", getuid());
    return {.file = file,
            .write = launchd_agent,
            .stop = {"launchctl", "bootout", domain, file},
            .start = {{"launchctl", "bootstrap", domain, file}},
            .hint = "It starts when you log in. Its log is " + log_path(environment).string()};
  }
  return {.file = environment.config_home() / "systemd/user/ollama-mcpd.service",
          .write = systemd_unit,
          .stop = {"systemctl", "--user", "disable", "--now", "ollama-mcpd.service"},
          .start = {{"systemctl", "--user", "daemon-reload"},
                    {"systemctl", "--user", "enable", "--now", "ollama-mcpd.service"}},
          .hint =
              "It starts when you log in, or at boot after `loginctl enable-linger`. For its "
              "log, run `journalctl --user -u ollama-mcpd`"};
}

bool succeeds(Words command) {
  std::vector<char*> argv;
  for (auto& word : command) argv.push_back(word.data());
  argv.push_back(nullptr);
  std::fflush(stdout);
  pid_t child = 0;
  int status = 0;
  return posix_spawnp(&child, argv[0], nullptr, nullptr, argv.data(), environ) == 0 &&
         waitpid(child, &status, 0) == child && status == 0;
}

Words serve_command(const config::Loader& loader) {
  const config::Flags& flags = loader.flags();
  Words command = {loader.self(), "serve"};
  if (!flags.config.empty()) command.insert(command.end(), {"--config", loader.file()});
  if (!flags.listen.empty()) command.insert(command.end(), {"--listen", flags.listen});
  if (!flags.log_level.empty()) command.insert(command.end(), {"--log-level", flags.log_level});
  return command;
}

// A service gets none of the shell's environment, such as the PATH that finds npx and uvx.
std::map<std::string, std::string> variables_to_keep(const config::Loader& loader,
                                                     const config::Config& config) {
  std::set<std::string> names = config.variables;
  names.insert({"PATH", "OLLAMA_URL", "SSL_CERT_FILE", "XDG_CONFIG_HOME", "XDG_STATE_HOME"});
  std::map<std::string, std::string> variables;
  for (const auto& name : names) {
    if (const std::string* value = loader.environment().find(name)) variables[name] = *value;
  }
  // An address may hold a password, which a command line would show to every user.
  if (!loader.flags().ollama_url.empty()) variables["OLLAMA_URL"] = loader.flags().ollama_url;
  return variables;
}

void write(const fs::path& file, std::string_view text) {
  replace_file(file, text);
  fmt::println("Wrote {}", printable(file.string()));
}

}  // namespace

int install_service(config::Loader loader, const Service& service) {
  const config::Environment& environment = loader.environment();
  const config::Config config = loader.load();
  const Manager manager = manager_of(service, environment);
  const fs::path variables_file = environment_path(environment);
  const std::string definition =
      manager.write({serve_command(loader), variables_file, log_path(environment)});
  const std::string variables = environment_file(
      variables_to_keep(loader, config),
      fs::exists(variables_file) ? read_file(variables_file, max_environment_bytes) : "");

  if (!service.files_only && fs::exists(manager.file)) succeeds(manager.stop);
  make_private_folder(environment.state_folder());
  write(variables_file, variables);
  write(manager.file, definition);
  // systemd warns of a unit that others cannot read.
  fs::permissions(manager.file, fs::perms::group_read | fs::perms::others_read,
                  fs::perm_options::add);
  for (const auto& name : config.variables) {
    if (("\n" + variables).contains("\n" + name + "=")) continue;
    terminal::complain(
        fmt::format("warning: {} is not set; add it to {}", name, variables_file.string()));
  }
  if (service.files_only) return 0;

  for (const Words& command : manager.start) {
    if (succeeds(command)) continue;
    throw Error(
        "`{}` failed, so the service is not running; `ollama-mcpd doctor` checks the port and the "
        "config. Where {} does not run, as in most containers, use `ollama-mcpd serve`",
        fmt::join(command, " "), service.manager);
  }
  fmt::println("The service is at {}\n{}", daemon_url(config.listen).origin(),
               printable(manager.hint));
  return 0;
}

int uninstall_service(const config::Environment& environment, const Service& service) {
  const Manager manager = manager_of(service, environment);
  if (!fs::exists(manager.file)) {
    fmt::println("The service is not installed.");
    return 0;
  }
  const bool stopped = service.files_only || succeeds(manager.stop);
  for (const fs::path& file : {manager.file, environment_path(environment)}) {
    if (fs::remove(file)) fmt::println("Removed {}", printable(file.string()));
  }
  if (!stopped)
    throw Error("`{}` failed, so the daemon may still run", fmt::join(manager.stop, " "));
  return 0;
}

}  // namespace mcpd::commands
