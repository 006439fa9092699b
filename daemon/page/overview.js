// The state of the daemon as a whole.

/** @import { Catalog, Status } from "./api.js" */
import { byId, make, setText, sync } from "./dom.js";
import { count, dateAndTime, duration, facts, number } from "./format.js";
import { isDown } from "./servers.js";

/** @typedef {{tone: "warn" | "bad", title: string, text: string}} Notice */

/**
 * @param {"good" | "quiet" | "warn" | "bad"} tone
 * @param {string} health
 * @param {Notice[]} [notices]
 */
export function showHealth(tone, health, notices = []) {
  setText("health", health);
  byId("health").className = `state ${tone}`;
  document.title = facts(tone === "bad" && health, "ollama-mcpd");
  sync(byId("notices"), notices, (notice) =>
    make(`li.${notice.tone}`, make("strong", notice.title), make("p", notice.text)),
  );
}

/** @param {Status} status */
function noticesOf(status) {
  const failed = status.turns.recent[0]?.outcome === "failed";
  const advice = "Its frontend got the error. ollama-mcpd doctor checks Ollama and the models.";
  /** @type {Notice[]} */
  const notices = [
    { tone: "bad", title: "The old config is still in use", text: status.config_error },
    { tone: "bad", title: "Storage is not working", text: status.storage_error },
    { tone: "warn", title: "Check the config", text: status.config_warnings.join("\n") },
    { tone: "warn", title: "The last turn failed", text: failed ? advice : "" },
  ];
  return notices.filter((notice) => notice.text);
}

/**
 * @param {Status} status
 * @param {Catalog} catalog
 */
function figuresOf({ servers, turns }, catalog) {
  const up = servers.filter((server) => server.state === "ready" || server.state === "idle");
  const restarts = servers.reduce((sum, server) => sum + server.restarts, 0);
  const ended = Object.values(turns.by_outcome).reduce((sum, each) => sum + each, 0);
  const times = turns.recent.map((turn) => turn.duration_ms).sort((a, b) => a - b);
  const median = (times[(times.length - 1) >> 1] + times[times.length >> 1]) / 2;
  const failed = `${number(turns.by_outcome.failed ?? 0)} failed`;
  return [
    ["Servers up", `${up.length} of ${servers.length}`, count(restarts, "restart")],
    ["Tools", number(catalog.tools.length), `about ${count(catalog.tokens, "token")}`],
    ["Turns", number(ended), facts(`${turns.active} under way`, failed)],
    times.length > 0
      ? ["Median turn", duration(median), `of the last ${times.length}`]
      : ["Median turn", "–", "none yet"],
  ];
}

/**
 * @param {Status} status
 * @param {Catalog} catalog
 */
export function showOverview(status, catalog) {
  const notices = noticesOf(status);
  const down = status.servers.filter(isDown).length;
  if (down > 0) showHealth("bad", `${count(down, "server")} down`, notices);
  else if (notices.length > 0) showHealth(notices[0].tone, "Needs attention", notices);
  else showHealth("good", "Running");

  sync(byId("figures"), figuresOf(status, catalog), ([name, value, note]) =>
    make("div", make("dt", name), make("dd.value", value), make("dd.facts", note)),
  );
  const about = [
    `Version ${status.version}, up since ${dateAndTime(status.started)}`,
    `Ollama at ${status.ollama}`,
    status.config_file,
  ];
  sync(byId("about"), about, (text) => make("span", text));
}
