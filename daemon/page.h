#pragma once

#include "proxy/http/server.h"

namespace mcpd {

// Serves the files of page/: "/mcpd/" and "/mcpd/assets/NAME". Nothing means no such file.
std::optional<proxy::OwnReply> page_file(std::string_view path);

}  // namespace mcpd
