#pragma once

#include "base/async.h"
#include "base/json.h"
#include "config/config.h"

namespace mcpd {

// Where this machine reaches a daemon that listens on `listen`.
Url daemon_url(const config::Listen& listen);

// GETs one of our JSON routes from the daemon at the config's address, with its first key.
// Returns nothing if no program listens there. Throws Error for any other failure.
Task<std::optional<json::value>> ask_daemon(const config::Config& config, std::string path);

}  // namespace mcpd
