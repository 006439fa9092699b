#pragma once

#include "config/config.h"

namespace mcpd::config {

// "HOST:PORT", where HOST is an IP address or localhost.
Result<Listen> parse_listen(std::string_view text);
// "ADDRESS" or "ADDRESS/BITS".
Result<Network> parse_network(std::string_view text);

// "HOST:PORT".
std::string to_string(const Listen& listen);

// Whoever reaches the port can run tools, so off loopback `config` must say who may.
Result<void> check_exposure(const Config& config, const Listen& listen);

}  // namespace mcpd::config
