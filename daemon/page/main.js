// Keeps the page current for as long as someone can see it.

import { hasKey, KeyNeeded, load, useKey } from "./api.js";
import { byId, field, setText } from "./dom.js";
import { showHealth, showOverview } from "./overview.js";
import { showServers } from "./servers.js";
import { showTools } from "./tools.js";
import { showTurns } from "./turns.js";

const INTERVAL_MS = 2000;

/**
 * @param {EventTarget} target
 * @param {string} type
 */
const next = (target, type) =>
  new Promise((resolve) => target.addEventListener(type, resolve, { once: true }));

async function askForKey() {
  showHealth("quiet", "Locked");
  setText("refusal", hasKey() ? "That key was not accepted." : "");
  byId("dashboard").hidden = true;
  byId("unlock").hidden = false;
  byId("key").focus();
  await next(byId("unlock"), "submit");
  useKey(field("key").value);
  field("key").value = "";
}

async function refresh() {
  const { status, catalog } = await load();
  showOverview(status, catalog);
  showTurns(status.turns.recent);
  showServers(status.servers);
  showTools(catalog.tools);
  byId("unlock").hidden = true;
  byId("dashboard").hidden = false;
  byId("dashboard").classList.remove("stale");
}

/** @param {unknown} error */
function showOutage(error) {
  const cause = error instanceof Error ? error.message : String(error);
  showHealth("bad", "Not answering", [
    { tone: "bad", title: "The daemon does not answer", text: `Still trying. (${cause})` },
  ]);
  byId("dashboard").classList.add("stale");
}

byId("unlock").addEventListener("submit", (event) => event.preventDefault());

for (;;) {
  while (document.hidden) await next(document, "visibilitychange");
  try {
    await refresh();
  } catch (error) {
    if (error instanceof KeyNeeded) {
      await askForKey();
      continue;
    }
    showOutage(error);
  }
  await new Promise((resolve) => setTimeout(resolve, INTERVAL_MS));
}
