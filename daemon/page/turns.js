/** @import { Span, Turn } from "./api.js" */
import { byId, make, measured, row, setText, sync } from "./dom.js";
import { count, dateAndTime, duration, facts, moment, number } from "./format.js";

const FEW = 5;
const NEARLY_FULL = 0.85;
const OUTCOMES = {
  answered: null,
  client_calls: { tone: "quiet", label: "frontend's tools" },
  asked: { tone: "warn", label: "asked for approval" },
  failed: { tone: "bad", label: "failed" },
  cancelled: { tone: "quiet", label: "cancelled" },
};

/** @type {Turn[]} */
let all = [];
let expanded = false;

/** @param {Span} span */
const wentWrong = (span) => span.server !== "" && span.outcome !== "done";

/**
 * @param {Turn} turn
 * @param {Span[]} spans
 */
function track(turn, spans) {
  const bars = spans.map((span) => {
    const kind = wentWrong(span) ? "fault" : span.server ? "tool" : "model";
    return measured(make(`i.${kind}`), { start: span.start_ms, length: span.duration_ms });
  });
  return measured(make("span.track", ...bars), { whole: turn.duration_ms });
}

/**
 * @param {Turn} turn
 * @param {Span} span
 */
const spanRow = (turn, span) =>
  make(
    "li",
    make(
      "span.name",
      span.server ? `${span.server}/${span.tool}` : "model",
      wentWrong(span) && make("span.badge.bad", span.outcome),
    ),
    track(turn, [span]),
    make("span.duration", duration(span.duration_ms)),
  );

/** @param {Turn} turn */
const knowsContext = (turn) => turn.context_tokens > 0 && turn.prompt_tokens > 0;

/** @param {Turn} turn */
function contextGauge(turn) {
  const share = turn.prompt_tokens / turn.context_tokens;
  const ring = measured(make(share >= NEARLY_FULL ? "i.ring.warn" : "i.ring"), { share });
  return make("span.context", `${Math.round(share * 100)}% of context`, ring);
}

/** @param {Turn & {moment: string}} turn */
function turnRow(turn) {
  const outcome = OUTCOMES[turn.outcome];
  const spans = turn.spans.toSorted((a, b) => a.start_ms - b.start_ms);
  const tools = new Set(spans.map((span) => span.tool).filter(Boolean));
  const tokens = `${number(turn.prompt_tokens)} of ${count(turn.context_tokens, "token")}`;
  const offered = `${count(turn.tools_offered, "tool")} offered`;
  return row(
    [
      make("span.time", turn.moment),
      make(
        "span.what",
        make("span.name", turn.model || "no model"),
        outcome !== null && make(`span.badge.${outcome.tone}`, outcome.label),
        make("span.facts", [...tools].join(", ")),
      ),
      make("span.duration", duration(turn.duration_ms)),
      track(turn, spans),
      knowsContext(turn) && contextGauge(turn),
    ],
    [
      make("ol.spans", ...spans.map((span) => spanRow(turn, span))),
      make("p", facts(dateAndTime(turn.time), turn.api, offered, knowsContext(turn) && tokens)),
    ],
  );
}

/** @param {Turn[]} turns Newest first. */
export function showTurns(turns) {
  all = turns;
  const shown = (expanded ? all : all.slice(0, FEW)).map((turn) => ({
    ...turn,
    moment: moment(turn.time),
  }));
  measured(byId("turns"), { longest: Math.max(1, ...shown.map((turn) => turn.duration_ms)) });
  sync(byId("turns"), shown, turnRow);
  byId("no-turns").hidden = all.length > 0;
  byId("more-turns").hidden = all.length <= FEW;
  setText("more-turns", expanded ? "Show fewer" : `Show all ${all.length}`);
}

byId("more-turns").addEventListener("click", () => {
  expanded = !expanded;
  showTurns(all);
});

setText("address", new URL("..", location.href).href.replace(/\/$/, ""));
