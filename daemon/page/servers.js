/** @import { Server } from "./api.js" */
import { byId, make, row, sync } from "./dom.js";
import { count, facts } from "./format.js";

const TONES = {
  ready: "good",
  idle: "quiet",
  starting: "quiet",
  "backing off": "warn",
  failed: "bad",
};

/** @param {Server} server */
export const isDown = (server) => server.state === "failed" || server.state === "backing off";

/** @param {Server} server */
function serverRow(server) {
  const restarts = server.restarts > 0 && count(server.restarts, "restart");
  const stderr = server.last_stderr.join("\n");
  return row(
    [
      make("span.name", server.name),
      make("span.facts", facts(server.tools > 0 && count(server.tools, "tool"), restarts)),
      make(`span.state.${TONES[server.state]}`, server.state),
      server.reason !== "" && make("span.reason", server.reason),
    ],
    [
      make("p", facts(server.transport, server.protocol && `MCP ${server.protocol}`)),
      stderr !== "" && make("p", "Last lines on standard error:"),
      stderr !== "" && make("pre", stderr),
    ],
  );
}

/** @param {Server[]} servers */
export function showServers(servers) {
  sync(byId("servers"), servers, serverRow, (server) => server.name);
  byId("no-servers").hidden = servers.length > 0;
}
