#pragma once

#include <filesystem>

#include "base/async.h"

// This process as a whole.
namespace mcpd {

std::filesystem::path this_program();

// Makes a closed pipe or a file size limit an error instead of a death, and allows as many open
// descriptors as the system will.
void prepare_process();

// Makes the calling thread the I/O thread until `task` ends. Returns or rethrows what it does.
int run_to_end(Task<int> task);

}  // namespace mcpd
