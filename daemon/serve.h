#pragma once

#include "base/async.h"
#include "config/loader.h"

namespace mcpd {

// Runs the daemon until SIGTERM or SIGINT, reloading on SIGHUP and when a config file changes.
Task<int> serve(config::Loader loader);

}  // namespace mcpd
