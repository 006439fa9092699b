#include <CLI/CLI.hpp>

#include "base/secrets.h"
#include "base/text.h"
#include "daemon/clock.h"
#include "daemon/process.h"
#include "daemon/serve.h"
#include "mcp/watcher.h"

namespace mcpd {
namespace {

constexpr int usage_error = 2;

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "ollama-mcpd " MCPD_VERSION);
    app_.require_subcommand(1);

    auto* serve_command =
        add("serve", "Run the daemon", [this] { return run_to_end(serve(loader())); });
    add_config_flags(*serve_command);

    add("clock", "", run_clock_server)->group("");
    add("watcher", "", mcp::run_watcher)->group("");
  }

  int run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : usage_error;
    }
    return action_();
  }

 private:
  // `action` returns the exit code, or throws.
  CLI::App* add(std::string name, std::string description, const std::function<int()>& action) {
    return app_.add_subcommand(std::move(name), std::move(description))->callback([this, action] {
      action_ = action;
    });
  }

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

  config::Loader loader() const {
    return {flags_, config::Environment::of_process(), this_program()};
  }

  CLI::App app_{"Gives every Ollama frontend the tools of MCP servers.", "ollama-mcpd"};
  config::Flags flags_;
  std::function<int()> action_;
};

}  // namespace
}  // namespace mcpd

int main(int argc, char** argv) try {
  mcpd::prepare_process();
  return mcpd::CommandLine().run(argc, argv);
} catch (const std::exception& error) {
  std::cerr << "error: " << mcpd::printable(mcpd::redact(error.what())) << '\n';
  return 1;
}
