#include <CLI/CLI.hpp>

#include "daemon/clock.h"
#include "daemon/commands.h"
#include "daemon/process.h"
#include "daemon/terminal.h"
#include "mcp/watcher.h"

namespace mcpd {
namespace {

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "ollama-mcpd " MCPD_VERSION);
    app_.require_subcommand(0, 1);
    add_config_flags(add(app_, "serve", "Run the daemon",
                         [this] { return run_to_end(commands::serve(loader())); }));
    add_chat_command();
    add_inspection_commands();
    add_setup_commands();
    add_config_flags(
        *add(app_, "addresses", "", [this] { return commands::addresses(loader()); }).group(""));
    add(app_, "clock", "", run_clock_server).group("");
    add(app_, "watcher", "", mcp::run_watcher).group("");
  }

  int run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : commands::usage_error;
    }
    if (action_) return action_();
    std::cerr << app_.help();
    return commands::usage_error;
  }

 private:
  // `action` returns the exit code, or throws.
  CLI::App& add(CLI::App& parent, std::string name, std::string description,
                const std::function<int()>& action) {
    return *parent.add_subcommand(std::move(name), std::move(description))
                ->callback([this, action] { action_ = action; });
  }

  void add_chat_command() {
    auto& chat = add(app_, "chat", "Chat in the terminal, or answer one prompt",
                     [this] { return run_to_end(commands::chat(loader(), chat_, format())); });
    chat.add_option("prompt", chat_.words, "Answer this, with what is piped in, and leave");
    chat.add_option("-m,--model", chat_.model, "Or the config's, or the newest")->type_name("NAME");
    add_config_flags(chat);
    add_json_flag(chat);
  }

  void add_inspection_commands() {
    auto& status = add(app_, "status", "Show what the running daemon is doing",
                       [this] { return run_to_end(commands::status(loader(), format())); });
    auto& tools = add(app_, "tools", "List the tools, with their policy and token cost",
                      [this] { return run_to_end(commands::list_tools(loader(), format())); });
    auto& call = add(app_, "call", "Run one tool, with no model",
                     [this] { return run_to_end(commands::call(loader(), call_, format())); });
    auto& doctor =
        add(app_, "doctor", "Check the config, the port, Ollama, the models and the servers",
            [this] { return run_to_end(commands::doctor(loader(), format())); });
    call.add_option("tool", call_.tool, "SERVER/TOOL")->required();
    call.add_option("arguments", call_.arguments, "NAME=VALUE pairs, or one JSON object");
    for (CLI::App* command : {&status, &tools, &call, &doctor}) {
      add_config_flags(*command);
      add_json_flag(*command);
    }
  }

  void add_setup_commands() {
    auto& init = add(app_, "init", "Write a first config",
                     [this] { return commands::init(loader(), import_all_, format()); });
    init.add_option("--config", flags_.config, "Where to write it")->type_name("FILE");
    init.add_flag("--import", import_all_, "Use the servers of every other program that is found");
    add_json_flag(init);

    auto& service = *app_.add_subcommand("service", "Run the daemon whenever you are logged in");
    service.require_subcommand(1);
    auto& install =
        add(service, "install", "Set the service up with this shell's variables, and start it",
            [this] { return commands::install_service(loader(), service_); });
    auto& uninstall = add(service, "uninstall", "Stop the service and remove it",
                          [this] { return commands::uninstall_service(environment_, service_); });
    add_config_flags(install);
    for (CLI::App* command : {&install, &uninstall}) {
      command->add_option("--manager", service_.manager, "Whose files to use")
          ->check(CLI::IsMember({"systemd", "launchd"}))
          ->capture_default_str();
      command->add_flag("--files-only", service_.files_only, "Do not start or stop anything");
    }

    add(app_, "forget", "Wipe the stored conversations",
        [this] { return commands::forget(environment_); });
  }

  void add_json_flag(CLI::App& command) { command.add_flag("--json", json_, "Print JSON"); }

  void add_config_flags(CLI::App& command) {
    command.add_option("--config", flags_.config, "A TOML config, or an mcpServers JSON file")
        ->type_name("FILE");
    command.add_option("--listen", flags_.listen, "The daemon's address [127.0.0.1:11435]")
        ->type_name("HOST:PORT");
    command.add_option("--ollama-url", flags_.ollama_url, "Or OLLAMA_URL [http://127.0.0.1:11434]")
        ->type_name("URL");
    command.add_option("--log-level", flags_.log_level, "debug, info, warn or error; or LOG_LEVEL")
        ->type_name("LEVEL");
  }

  commands::Format format() const {
    return json_ ? commands::Format::json : commands::Format::text;
  }

  config::Loader loader() const { return {flags_, environment_, this_program()}; }

  CLI::App app_{"Gives every Ollama frontend the tools of MCP servers.", "ollama-mcpd"};
  config::Environment environment_ = config::Environment::of_process();
  config::Flags flags_;
  bool json_ = false;
  bool import_all_ = false;
  commands::Call call_;
  commands::Chat chat_;
  commands::Service service_;
  std::function<int()> action_;
};

}  // namespace
}  // namespace mcpd

int main(int argc, char** argv) try {
  mcpd::prepare_process();
  return mcpd::CommandLine().run(argc, argv);
} catch (const std::exception& error) {
  mcpd::terminal::complain(fmt::format("error: {}", error.what()));
  return mcpd::commands::failed;
}
