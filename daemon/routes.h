#pragma once

#include "proxy/http/server.h"

namespace mcpd {

class Daemon;

// Serves everything under /mcpd/. Nothing means that there is no such route.
std::optional<proxy::OwnReply> answer_own_route(Daemon& daemon, std::string_view path);

}  // namespace mcpd
