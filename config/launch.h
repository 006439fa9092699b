#pragma once

#include "config/config.h"
#include "config/expander.h"

namespace mcpd::config {

// How the server of one TOML table or JSON entry is started or reached. What is malformed throws
// Error; what is merely unusable here becomes the launch's `problem`.
Launch read_launch(const Field& server, Expander& expander);

}  // namespace mcpd::config
