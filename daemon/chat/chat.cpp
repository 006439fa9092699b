#include <iostream>
#include <unistd.h>

#include <boost/asio/signal_set.hpp>
#include <boost/scope/scope_exit.hpp>

#include "base/text.h"
#include "daemon/chat/answer.h"
#include "daemon/chat/editor.h"
#include "daemon/chat/interrupt.h"
#include "daemon/chat/repl.h"
#include "daemon/commands.h"
#include "daemon/trial.h"

namespace mcpd::commands {
namespace {

using namespace mcpd::chat;

constexpr int interrupted = 128 + SIGINT;
constexpr size_t max_input_bytes = 16 << 20;

// The words of the command line, then whatever is piped in.
std::string gather_prompt(const std::vector<std::string>& words) {
  std::string prompt = fmt::format("{}\n\n", fmt::join(words, " "));
  if (!isatty(STDIN_FILENO)) {
    for (char block[4096]; std::cin.read(block, sizeof block).gcount() > 0;) {
      prompt.append(block, std::cin.gcount());
      if (prompt.size() > max_input_bytes) {
        throw Error("the input is over {} MiB", max_input_bytes >> 20);
      }
    }
  }
  return valid_utf8(trim(prompt));
}

// Standard output gets the answer alone, and standard error the thinking and tool activity.
Task<> answer_once(Backend& backend, std::string model, std::string prompt, Format format) {
  Printer content;
  Printer thinking;
  const auto show = [&](Printer::Channel channel, std::string_view text) {
    if (format == Format::json || text.empty()) return;
    const bool is_content = channel == Printer::Channel::content;
    terminal::write_now(stderr, is_content ? thinking.end_line() : thinking.add(channel, text));
    if (is_content) terminal::write_now(stdout, content.add(channel, text));
  };
  const boost::scope::scope_exit end_lines([&] {
    std::cerr << thinking.finish();
    std::cout << content.finish() << std::flush;
  });
  Answer answer;
  Question question{model, json::array(1, make_message("user", prompt)), false};
  co_await interruptible(get_answer(backend, std::move(question), show, answer));
  if (format == Format::json) {
    terminal::print_json(
        json::object{{"model", model}, {"content", answer.content}, {"thinking", answer.thinking}});
  }
}

Task<int> use(Backend& backend, std::string model_name, std::string prompt, Format format) {
  try {
    co_await interruptible(backend.start());
    Model model = co_await interruptible(find_model(backend, std::move(model_name)));
    co_await (prompt.empty() ? converse(backend, std::move(model))
                             : answer_once(backend, model.name, std::move(prompt), format));
    co_return 0;
  } catch (const Interrupted&) {
    co_return interrupted;
  } catch (const std::exception& error) {
    terminal::complain(fmt::format("error: {}", error.what()));
    co_return failed;
  }
}

}  // namespace

Task<int> chat(config::Loader loader, Chat chat, Format format) {
  config::Config config = load_quietly(loader);
  std::string prompt = gather_prompt(chat.words);
  if (prompt.empty() && (!chat.words.empty() || !isatty(STDIN_FILENO) || format == Format::json)) {
    terminal::complain("error: there is no prompt; give one as an argument or on standard input");
    co_return usage_error;
  }
  if (prompt.empty()) Editor::reserve_signals();
  // Keeps a Ctrl-C that falls between two waits from ending the program.
  const asio::signal_set absorber(co_await asio::this_coro::executor, SIGINT);
  Backend backend(std::move(loader), std::move(config));
  const int code = co_await use(backend, std::move(chat.model), std::move(prompt), format);
  co_await backend.stop();
  co_return code;
}

}  // namespace mcpd::commands
