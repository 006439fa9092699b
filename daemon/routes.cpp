#include "daemon/routes.h"

#include "daemon/daemon.h"
#include "daemon/metrics.h"
#include "daemon/page.h"
#include "daemon/status.h"

namespace mcpd {
namespace {

proxy::OwnReply json_reply(const json::object& body) {
  return {.headers = {{"Content-Type", "application/json; charset=utf-8"}},
          .body = to_json(body) + "\n"};
}

}  // namespace

std::optional<proxy::OwnReply> answer_own_route(Daemon& daemon, std::string_view path) {
  if (path == "/mcpd/health") return json_reply({{"status", "ok"}});
  if (path == "/mcpd/status") return json_reply(status_json(daemon));
  if (path == "/mcpd/tools") return json_reply(tools_json(*daemon.loop().toolbox()));
  if (path == "/mcpd/metrics") return metrics_reply(daemon);
  return page_file(path);
}

}  // namespace mcpd
