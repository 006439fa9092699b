#include "daemon/process.h"

#include <csignal>
#include <sys/resource.h>
#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>

namespace mcpd {

std::filesystem::path this_program() {
#ifdef __APPLE__
  char path[PATH_MAX];
  uint32_t size = sizeof path;
  _NSGetExecutablePath(path, &size);
  return std::filesystem::canonical(path);
#else
  return std::filesystem::read_symlink("/proc/self/exe");
#endif
}

void prepare_process() {
  // Unlike SIG_IGN, a handler is not passed on to the servers.
  struct sigaction ignore{};
  ignore.sa_handler = [](int) {};
  ignore.sa_flags = SA_RESTART;
  for (const int number : {SIGPIPE, SIGXFSZ}) sigaction(number, &ignore, nullptr);

  // macOS refuses more than this, and children may loop over all descriptors up to the limit.
  constexpr rlim_t enough = 10'240;
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < enough) {
    limit.rlim_cur = std::min(enough, limit.rlim_max);
    setrlimit(RLIMIT_NOFILE, &limit);
  }
}

int run_to_end(Task<int> task) {
  asio::io_context context(1);
  int code = 0;
  std::exception_ptr thrown;
  asio::co_spawn(context, std::move(task), [&](const std::exception_ptr& exception, int result) {
    thrown = exception;
    code = result;
    context.stop();
  });
  context.run();
  // Lets cancelled jobs unwind, without waiting for one that cannot, such as a name lookup.
  context.restart();
  context.poll();
  if (thrown) std::rethrow_exception(thrown);
  return code;
}

}  // namespace mcpd
