#pragma once

#include "proxy/http/server.h"

namespace mcpd {

class Daemon;

// What /mcpd/metrics says, in Prometheus's text format. docs/monitoring.md lists the metrics.
proxy::OwnReply metrics_reply(Daemon& daemon);

}  // namespace mcpd
