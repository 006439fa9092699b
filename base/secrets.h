#pragma once

#include <string>
#include <string_view>

namespace mcpd {

// From now on `redact` hides this value. One under 6 bytes is ignored: it would match ordinary
// words. Both functions may be called from any thread.
void keep_secret(std::string_view value);

// For foreign text on its way into a log, a status or an error.
std::string redact(std::string_view text);

}  // namespace mcpd
