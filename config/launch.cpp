#include "config/launch.h"

#include "base/text.h"
#include "config/confidential.h"

namespace mcpd::config {
namespace {

namespace fs = std::filesystem;

class LaunchReader {
 public:
  explicit LaunchReader(Expander& expander) : expander_(expander) {}

  Launch read_process(const Field& server, const Field& command) {
    reject(server, {"headers"}, "goes with url, not with command");
    launch_.cwd = expander_.base_folder(server.document());
    if (const auto cwd = server.find("cwd")) attempt([&] { launch_.cwd = expander_.path(*cwd); });
    attempt([&] { read_command(command); });
    if (const auto args = server.find("args")) {
      for (const Field& item : args->items()) {
        attempt([&] { launch_.args.push_back(expander_.confidential(item)); });
      }
      keep_arguments_secret(launch_.args);
    }
    if (const auto env = server.find("env")) {
      for (const Field& member : env->members()) attempt([&] { read_variable(member); });
    }
    return launch_;
  }

  Launch read_remote(const Field& server, const Field& url) {
    reject(server, {"args", "env", "cwd"}, "goes with command, not with url");
    attempt([&] { launch_.url = expander_.url(url); });
    if (const auto headers = server.find("headers")) {
      attempt([&] { launch_.headers = expander_.headers(*headers); });
    }
    return launch_;
  }

 private:
  // Reading goes on, so that the other values are checked and their secrets kept.
  void attempt(const auto& step) {
    try {
      step();
    } catch (const Unusable& unusable) {
      if (launch_.problem.empty()) launch_.problem = unusable.what();
    }
  }

  // Other programs leave such keys in their files.
  static void reject(const Field& server, std::initializer_list<std::string_view> keys,
                     std::string_view why) {
    if (server.document().is_json) return;
    for (const auto key : keys) {
      if (const auto field = server.find(key)) field->fail(why);
    }
  }

  void read_command(const Field& field) {
    if (trim(field.text()).empty()) field.fail("must name a program");
    const std::string command(trim(expander_.plain(field)));
    const std::string first_word = command.substr(0, command.find_first_of(whitespace));
    std::error_code ignored;
    if (first_word != command && !fs::exists(launch_.cwd / command, ignored) &&
        (!first_word.contains('/') || fs::is_regular_file(launch_.cwd / first_word, ignored))) {
      throw Unusable(field,
                     fmt::format("there is no shell to split a command line; write {}",
                                 field.document().is_json
                                     ? R"("command": "PROGRAM", "args": ["FIRST", "SECOND"])"
                                     : R"(command = "PROGRAM" and args = ["FIRST", "SECOND"])"));
    }
    launch_.command = command.contains('/') ? (launch_.cwd / command).string() : command;
  }

  void read_variable(const Field& field) {
    if (field.key().empty() || field.key().contains('=')) field.fail("not a variable's name");
    const std::string& value = launch_.env[field.key()] = expander_.confidential(field);
    keep_variable_secret(field.key(), value);
  }

  Expander& expander_;
  Launch launch_;
};

}  // namespace

Launch read_launch(const Field& server, Expander& expander) {
  const auto command = server.find("command");
  auto url = server.find("url");
  if (!url) url = server.find("serverUrl");
  if (!url) url = server.find("httpUrl");
  if (command && url) url->fail("a server has either a command or a url");
  if (command) return LaunchReader(expander).read_process(server, *command);
  if (url) return LaunchReader(expander).read_remote(server, *url);
  server.fail("needs a command or a url");
}

}  // namespace mcpd::config
