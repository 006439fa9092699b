#pragma once

#include "config/config.h"
#include "config/expander.h"

namespace mcpd::config {

// Checks the top-level keys of a TOML config, and reads all but `import` and `servers`.
void read_settings(const Field& root, Expander& expander, Config& config);

Result<log::Level> parse_log_level(std::string_view text);

}  // namespace mcpd::config
