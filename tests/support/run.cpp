#include "tests/support/run.h"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>

#include "base/crypto.h"

namespace mcpd::testing {

void run(Task<> task) {
  asio::io_context context;
  asio::co_spawn(context, std::move(task), [](const std::exception_ptr& thrown) {
    if (thrown) std::rethrow_exception(thrown);
  });
  context.run();
}

ScratchFolder::ScratchFolder()
    : path_(std::filesystem::temp_directory_path() / ("mcpd-test-" + random_id(12))) {
  std::filesystem::create_directory(path_);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace mcpd::testing
