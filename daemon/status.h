#pragma once

#include "base/json.h"
#include "proxy/tools/toolbox.h"

// What /mcpd/status and /mcpd/tools say. It holds no message text, arguments or secrets.
// docs/monitoring.md lists the fields.
namespace mcpd {

class Daemon;

json::object status_json(Daemon& daemon);
json::array servers_json(std::span<const mcp::Status> statuses, const tools::Toolbox& toolbox);
json::object tools_json(const tools::Toolbox& toolbox);

}  // namespace mcpd
