#include "mcp/process.h"

#include <csignal>
#include <cstring>
#include <unistd.h>

// The child only execs. Preparing Asio for a fork would block on a name lookup that is under way.
#define BOOST_PROCESS_V2_DISABLE_NOTIFY_FORK
#include <boost/asio/as_tuple.hpp>
#include <boost/asio/readable_pipe.hpp>
#include <boost/asio/writable_pipe.hpp>
#include <boost/asio/write.hpp>
#include <boost/process/v2/environment.hpp>
#include <boost/process/v2/process.hpp>
#include <boost/process/v2/start_dir.hpp>
#include <boost/process/v2/stdio.hpp>

#include "base/text.h"
#include "mcp/transport.h"

namespace mcpd::mcp {
namespace {

namespace fs = std::filesystem;
namespace bp = boost::process::v2;

using Environment = std::map<std::string, std::string>;

Environment child_environment(Environment chosen) {
  for (const char* name :
       {"HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "TZ", "USER"}) {
    if (const char* value = std::getenv(name)) chosen.try_emplace(name, value);
  }
  chosen.try_emplace("PATH", "/usr/local/bin:/usr/bin:/bin");
  return chosen;
}

// As the child would: on its own PATH, from its own folder.
fs::path find_program(const std::string& command, std::string_view path, const fs::path& folder) {
  std::error_code ignored;
  if (command.contains('/')) {
    if (!fs::exists(folder / command, ignored)) throw NeedsUser("{} does not exist", command);
    return folder / command;
  }
  for (const auto entry : split(path, ':')) {
    fs::path program = folder / entry / command;
    if (fs::is_regular_file(program, ignored) && access(program.c_str(), X_OK) == 0) return program;
  }
  throw NeedsUser(
      "the command \"{}\" was not found; install it, or give its full path (PATH is {})", command,
      path);
}

// Runs in the child, between fork and exec.
struct OwnGroup {
  template <class... Args>
  boost::system::error_code on_exec_setup(Args&&...) const {
    std::signal(SIGPIPE, SIG_DFL);  // we ignore it, and exec would hand that on
    return {setpgid(0, 0) == 0 ? 0 : errno, boost::system::system_category()};
  }
};

}  // namespace

struct Process::Handles {
  explicit Handles(const Executor& executor)
      : input(executor), output(executor), errors(executor), child(executor) {}

  asio::writable_pipe input;
  asio::readable_pipe output;
  asio::readable_pipe errors;
  bp::process child;
};

Process::Process(const Executor& executor, const config::Launch& launch) {
  const fs::path folder = launch.cwd.empty() ? "." : launch.cwd;
  std::error_code ignored;
  if (!fs::is_directory(folder, ignored)) {
    throw NeedsUser("its cwd, {}, is not a folder", folder.string());
  }
  const Environment environment = child_environment(launch.env);
  const fs::path program =
      find_program(launch.command, environment.at("PATH"), fs::canonical(folder, ignored));
  std::vector<std::string> variables;
  for (const auto& [name, value] : environment) {
    variables.push_back(fmt::format("{}={}", name, value));
  }

  std::signal(SIGPIPE, SIG_IGN);  // or a write to a dead child would end this program
  try {
    handles_ = std::make_unique<Handles>(executor);
    handles_->child = bp::process(
        executor, program.c_str(), launch.args,
        bp::process_stdio{handles_->input, handles_->output, handles_->errors},
        bp::process_environment(variables), bp::process_start_dir(folder.c_str()), OwnGroup());
  } catch (const boost::system::system_error& error) {
    throw Error("cannot run {}: {}", launch.command, error.code().message());
  }
  fcntl(handles_->input.native_handle(), F_SETFL, O_NONBLOCK);
}

Process::~Process() = default;

int Process::id() const { return handles_->child.id(); }

Task<size_t> Process::read_some(Output output, std::span<char> buffer) {
  auto& pipe = output == Output::standard ? handles_->output : handles_->errors;
  const auto [error, size] =
      co_await pipe.async_read_some(asio::buffer(buffer.data(), buffer.size()), asio::as_tuple);
  co_await throw_if_cancelled();
  co_return size;
}

Task<bool> Process::write(std::string_view bytes) {
  const auto [error, size] =
      co_await asio::async_write(handles_->input, asio::buffer(bytes), asio::as_tuple);
  co_await throw_if_cancelled();
  co_return !error;
}

bool Process::write_now(std::string_view bytes) {
  return ::write(handles_->input.native_handle(), bytes.data(), bytes.size()) == std::ssize(bytes);
}

void Process::close_input() {
  boost::system::error_code ignored;
  std::ignore = handles_->input.close(ignored);
}

Task<std::string> Process::wait() {
  co_await handles_->child.async_wait(asio::as_tuple);
  co_await throw_if_cancelled();
  const int status = handles_->child.native_exit_code();
  if (!WIFSIGNALED(status)) co_return fmt::format("exited with status {}", WEXITSTATUS(status));
  co_return fmt::format("was ended by signal {} ({})", WTERMSIG(status),
                        strsignal(WTERMSIG(status)));
}

void Process::abandon() { handles_->child.detach(); }

}  // namespace mcpd::mcp
