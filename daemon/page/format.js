// Numbers and times as people read them.

/** @param {number} value */
export const number = (value) => value.toLocaleString("en");

/**
 * @param {number} value
 * @param {string} noun
 */
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

/** @param {number} ms */
export function duration(ms) {
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

/** @param {string} time */
export const dateAndTime = (time) =>
  new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short", hourCycle: "h23" });

/**
 * The time of day for today, and otherwise the day.
 * @param {string} time
 */
export function moment(time) {
  const date = new Date(time);
  return date.toDateString() === new Date().toDateString()
    ? date.toLocaleTimeString([], { timeStyle: "medium", hourCycle: "h23" })
    : date.toLocaleDateString([], { month: "short", day: "numeric" });
}

/**
 * Joins the parts that there are.
 * @param {(string | false)[]} parts
 */
export const facts = (...parts) => parts.filter(Boolean).join(" · ");
