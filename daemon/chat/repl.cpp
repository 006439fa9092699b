#include "daemon/chat/repl.h"

#include "base/files.h"
#include "base/text.h"
#include "daemon/chat/answer.h"
#include "daemon/chat/editor.h"
#include "daemon/chat/interrupt.h"
#include "daemon/chat/library.h"
#include "daemon/commands.h"
#include "proxy/tools/tokens.h"

namespace mcpd::chat {
namespace {

using terminal::Colour;

void note(std::string_view text) { fmt::println("{}", terminal::paint(Colour::dim, text)); }

// What is typed reaches the disk only if conversations do.
std::filesystem::path history_file(const Backend& backend, const Model& model) {
  if (backend.config().chat_for(model.name).memory != config::Memory::disk) return {};
  try {
    make_private_folder(backend.environment().state_folder());
    return commands::chat_history_file(backend.environment());
  } catch (const Error& error) {
    terminal::complain(fmt::format("warning: no history is kept: {}", error.what()));
    return {};
  }
}

// A message may well start with a path.
bool is_command(std::string_view word) { return word.starts_with('/') && word.rfind('/') == 0; }

bool means_leave(std::string_view line) {
  static constexpr std::string_view words[] = {"quit", "exit", "/quit", "/exit", "/bye"};
  return std::ranges::contains(words, line);
}

class Repl {
 public:
  Repl(Backend& backend, Model model)
      : backend_(backend), model_(std::move(model)), editor_(history_file(backend, model_)) {}

  Task<> run();

 private:
  struct Command {
    std::string_view name;
    std::string_view argument;  // in brackets if it may be left out
    std::string_view help;
    Task<> (Repl::*run)(std::string argument);
  };

  static std::span<const Command> commands();

  Task<std::optional<std::string>> next_line();
  Task<> obey(const std::string& line);
  Task<> say(json::object message);
  Task<json::object> ask_for_arguments(Entry prompt);

  Task<> help(std::string /*unused*/);
  Task<> model(std::string name);
  Task<> tools(std::string /*unused*/);
  Task<> prompts(std::string /*unused*/) { co_await interruptible(print_prompts(backend_)); }
  Task<> prompt(std::string name);
  Task<> resources(std::string /*unused*/) { co_await interruptible(print_resources(backend_)); }
  Task<> attach(std::string words);
  Task<> clear(std::string /*unused*/);

  Backend& backend_;
  Model model_;
  Editor editor_;
  Conversation conversation_;
};

std::span<const Repl::Command> Repl::commands() {
  static constexpr Command all[] = {
      {"/model", "[NAME]", "List the models, or change to one", &Repl::model},
      {"/tools", "", "List the tools", &Repl::tools},
      {"/prompts", "", "List the servers' prompts", &Repl::prompts},
      {"/prompt", "NAME", "Fill one in and send it", &Repl::prompt},
      {"/resources", "", "List the servers' resources", &Repl::resources},
      {"/attach", "SERVER URI", "Add one to the next message", &Repl::attach},
      {"/clear", "", "Start a new conversation", &Repl::clear},
      {"/help", "", "Show this list", &Repl::help}};
  return all;
}

Task<> Repl::run() {
  note(fmt::format("{} through {}. /help lists the commands.", model_.name,
                   backend_.is_own() ? "a daemon of its own" : backend_.address()));
  while (auto line = co_await next_line()) {
    if (means_leave(*line)) co_return;
    if (line->empty()) continue;
    try {
      co_await obey(*line);
    } catch (const Interrupted& interrupted) {
      fmt::print("\r");  // over the terminal's ^C
      note(interrupted.what());
    } catch (const Error& error) {
      terminal::complain(fmt::format("error: {}", error.what()));
    }
    fmt::println("");
  }
}

Task<std::optional<std::string>> Repl::next_line() {
  try {
    co_return co_await (conversation_.is_asked() ? editor_.read_reply("yes, no or always? ")
                                                 : editor_.read(">>> "));
  } catch (const Interrupted&) {
    note("To leave, type quit or press Ctrl-D.");
  }
  co_return "";
}

Task<> Repl::obey(const std::string& line) {
  const std::string word = line.substr(0, line.find_first_of(whitespace));
  if (!is_command(word)) return say(make_message("user", line));

  const auto command = std::ranges::find(commands(), word, &Command::name);
  if (command == commands().end()) throw Error("there is no command {}; /help lists them", word);
  const std::string argument(trim(std::string_view(line).substr(word.size())));
  if (!command->argument.starts_with('[') && argument.empty() != command->argument.empty()) {
    throw Error("{} takes {}", word, argument.empty() ? command->argument : "nothing after it");
  }
  return (this->*command->run)(argument);
}

Task<> Repl::say(json::object message) {
  json::array request = conversation_.request(std::move(message));
  Printer printer(Colour::dim);
  const auto show = [&](auto channel, auto text) {
    terminal::write_now(stdout, printer.add(channel, text));
  };
  Answer answer;
  std::exception_ptr failure;
  try {
    co_await interruptible(get_answer(backend_, {model_.name, request}, show, answer));
  } catch (const Error&) {
    failure = std::current_exception();
  }
  terminal::write_now(stdout, printer.finish());
  conversation_.keep(std::move(request), answer);
  if (failure) std::rethrow_exception(failure);
}

Task<> Repl::help(std::string /*unused*/) {
  std::vector<terminal::Row> rows;
  for (const Command& command : commands()) {
    rows.push_back({{fmt::format("{} {}", command.name, command.argument)},
                    {std::string(command.help), Colour::dim}});
  }
  rows.push_back({{"Ctrl-C"}, {"Stop an answer", Colour::dim}});
  rows.push_back({{"quit, Ctrl-D"}, {"Leave", Colour::dim}});
  terminal::print_table(rows);
  co_return;
}

Task<> Repl::model(std::string name) {
  if (name.empty()) co_return co_await interruptible(print_models(backend_, model_.name));
  model_ = co_await interruptible(find_model(backend_, std::move(name)));
  note(fmt::format("The chat goes on with {}.", model_.name));
}

Task<> Repl::tools(std::string /*unused*/) {
  const json::value listing = co_await interruptible(backend_.tools());
  commands::print_tools(listing);
}

Task<json::object> Repl::ask_for_arguments(Entry prompt) {
  json::object values;
  for (const JsonView argument : JsonView(prompt.listed)["arguments"].array()) {
    const std::string name = argument["name"].string();
    const bool required = argument["required"].boolean();
    if (argument["description"]) note(argument["description"].text());
    const auto value = co_await editor_.read_reply(
        fmt::format("{}{}: ", printable(abbreviate(name, 60)), required ? "" : " (optional)"));
    if (!value) throw Interrupted();
    if (required || !value->empty()) values[name] = *value;
  }
  co_return values;
}

Task<> Repl::prompt(std::string name) {
  // A server's text must never pass for the user's yes.
  if (conversation_.is_asked()) throw Error("answer the question first");
  const Entry found = co_await interruptible(find_prompt(backend_, std::move(name)));
  json::object arguments = co_await ask_for_arguments(found);
  const json::array messages =
      co_await interruptible(get_prompt(backend_, found, std::move(arguments), model_.vision));
  for (const JsonView message : messages) {
    note(fmt::format("{}: {}", message["role"].text(), abbreviate(message["content"].text(), 300)));
  }
  const bool wants_answer = JsonView(messages.back())["role"].text() == "user";
  conversation_.extend(std::span(messages).first(messages.size() - (wants_answer ? 1 : 0)));
  if (wants_answer) co_await say(messages.back().get_object());
}

Task<> Repl::attach(std::string words) {
  auto resource = co_await interruptible(read_resource(backend_, std::move(words), model_.vision));
  note(fmt::format("{} goes with your next message (about {}).",
                   abbreviate(resource.text.substr(0, resource.text.find('\n')), 200),
                   counted(tools::estimate_tokens(resource.text), "token")));
  conversation_.attach(std::move(resource));
}

Task<> Repl::clear(std::string /*unused*/) {
  conversation_ = {};
  note("This is a new conversation.");
  co_return;
}

}  // namespace

Task<> converse(Backend& backend, Model model) { co_await Repl(backend, std::move(model)).run(); }

}  // namespace mcpd::chat
