// The daemon's JSON routes, and the key that they may need.

/**
 * @typedef {object} Server
 * @property {string} name
 * @property {"starting" | "ready" | "idle" | "backing off" | "failed"} state
 * @property {string} reason
 * @property {string[]} last_stderr
 * @property {number} restarts
 * @property {string} transport
 * @property {string} protocol
 * @property {number} tools
 */

/**
 * @typedef {object} Span
 * @property {string} server Empty for the model's time.
 * @property {string} tool
 * @property {string} outcome
 * @property {number} start_ms
 * @property {number} duration_ms
 */

/**
 * @typedef {object} Turn
 * @property {string} time
 * @property {number} duration_ms
 * @property {string} api
 * @property {string} model
 * @property {"answered" | "client_calls" | "asked" | "failed" | "cancelled"} outcome
 * @property {number} context_tokens 0 if unknown.
 * @property {number} prompt_tokens
 * @property {number} tools_offered
 * @property {Span[]} spans
 */

/**
 * @typedef {object} Status
 * @property {string} version
 * @property {string} started
 * @property {string} ollama
 * @property {string} config_file
 * @property {string} config_error
 * @property {string[]} config_warnings
 * @property {string} storage_error
 * @property {Server[]} servers
 * @property {{active: number, by_outcome: Record<string, number>, recent: Turn[]}} turns
 */

/**
 * @typedef {object} Tool
 * @property {string} server
 * @property {string} name
 * @property {string} offered_as
 * @property {string} description
 * @property {"allow" | "allow alone" | "ask"} permission
 * @property {number} tokens
 */

/** @typedef {{tools: Tool[], tokens: number}} Catalog */

const PATIENCE_MS = 10_000;
const KEY_ITEM = "mcpd-key";

export class KeyNeeded extends Error {}

export const hasKey = () => sessionStorage.getItem(KEY_ITEM) !== null;

/** @param {string} key */
export function useKey(key) {
  // A header's value is bytes, one to a character.
  sessionStorage.setItem(KEY_ITEM, String.fromCharCode(...new TextEncoder().encode(key)));
}

/** @param {string} route Relative, since a reverse proxy may serve the page under any path. */
async function get(route) {
  const key = sessionStorage.getItem(KEY_ITEM);
  const response = await fetch(route, {
    // Authorization is left to a reverse proxy's own login.
    headers: key === null ? {} : { "X-Api-Key": key },
    cache: "no-store",
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  if (response.status === 401) throw new KeyNeeded();
  if (!response.ok) throw new Error(`${response.status} ${await response.text()}`);
  return response.json();
}

/** @returns {Promise<{status: Status, catalog: Catalog}>} */
export async function load() {
  return { status: await get("status"), catalog: await get("tools") };
}
