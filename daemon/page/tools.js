/** @import { Tool } from "./api.js" */
import { byId, field, make, row, setText, sync } from "./dom.js";
import { count, facts, number } from "./format.js";

const POLICIES = {
  allow: { tone: "good", meaning: "Runs unasked" },
  "allow alone": {
    tone: "quiet",
    meaning: "Runs unasked until the chat holds results from another server",
  },
  ask: { tone: "warn", meaning: "Needs approval in the chat" },
};

/** @type {Tool[]} */
let all = [];

/** @param {Tool} tool */
const pathOf = (tool) => `${tool.server}/${tool.name}`;

/** @param {Tool} tool */
function toolRow(tool) {
  const policy = POLICIES[tool.permission];
  const renamed = tool.offered_as !== tool.name && `Models know it as ${tool.offered_as}`;
  return row(
    [
      make("span.name", make("span.server", `${tool.server}/`), tool.name),
      make("span.description", tool.description.trim()),
      make(`span.badge.${policy.tone}`, tool.permission),
      make("span.tokens", count(tool.tokens, "token")),
    ],
    [make("p", facts(policy.meaning, renamed))],
  );
}

function matchingTools() {
  const words = field("search").value.toLowerCase().split(/\s+/);
  const policy = field("policy").value;
  return all.filter((tool) => {
    const text = `${pathOf(tool)} ${tool.offered_as} ${tool.description}`.toLowerCase();
    return (!policy || tool.permission === policy) && words.every((word) => text.includes(word));
  });
}

/** @param {Tool[]} tools */
export function showTools(tools) {
  all = tools;
  const shown = matchingTools();
  const tokens = shown.reduce((sum, tool) => sum + tool.tokens, 0);
  const tally = `${number(shown.length)} of ${number(all.length)}, about ${count(tokens, "token")}`;
  sync(byId("tools"), shown, toolRow, pathOf);
  setText("tool-count", shown.length < all.length ? tally : "");
  setText("no-tools", all.length > 0 ? "No tool matches." : "No server offers a tool.");
  byId("no-tools").hidden = shown.length > 0;
}

for (const id of ["search", "policy"]) byId(id).addEventListener("input", () => showTools(all));

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  byId("search").focus();
});
