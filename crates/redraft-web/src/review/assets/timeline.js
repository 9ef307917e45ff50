// The steps by turn, newest first, a page at a time.
import {
  badge,
  button,
  byId,
  clock,
  count,
  el,
  explanation,
  fill,
  isNarrow,
  legible,
  refill,
  sentence,
} from "./dom.js";
import { pickBox } from "./picks.js";
import { ask, canSquash, isExport } from "./source.js";
import { ALL, go, identity, link, preferences, state } from "./state.js";

/** @typedef {{turn: string, session: string, entries: (Step | Refusal)[]}} Run */

/** @type {(path?: string) => {of: string, path: string, steps: Step[], prompts: Map<string, string>, more: boolean}} */
const emptyLog = (path) => ({ of: identity(state.info), path, steps: [], prompts: new Map(), more: false });

let log = emptyLog();

/** @param {Step} step */
export function stepBadges(step) {
  const repaired = step.merges?.some((merge) => merge.verification === "repaired");
  return [
    step.unsure && badge("outside", "unsure", "It may have been the agent's or a person's"),
    !step.own && !step.unsure && badge("outside", "outside", "Found on disk; the session did not write it"),
    step.own && step.kind !== "edit" && badge("plain", step.kind),
    step.observed && badge("info", "observed", "A command made this change, and Redraft saw it"),
    repaired && badge("warn", "repaired", "The model changed lines outside the edit, and those changes were dropped"),
    step.approved && badge("warn", "approved", "It needed approval, and had it"),
    step.flags && badge("bad", "flagged", "The policy would have refused it"),
  ];
}

const timelinePreference = () => (isNarrow() ? "narrow timeline" : "timeline");

export const isTimelineOpen = () => preferences.get(timelinePreference()) ?? innerWidth > 1100;

/** @param {boolean} isOpen */
export function showTimeline(isOpen) {
  preferences.set(timelinePreference(), isOpen);
  return loadTimeline();
}

/** @param {string} [path] */
export function filterTimeline(path) {
  log = emptyLog(path);
  return showTimeline(true);
}

/**
 * Reads the newest page, or the one before a step.
 * @param {number} [before]
 */
export async function loadTimeline(before) {
  byId("timeline").hidden = !isTimelineOpen() || !state.info;
  if (byId("timeline").hidden) return;
  if (log.of !== identity(state.info)) log = emptyLog();
  const asked = log;
  try {
    /** @type {{steps: Step[], more: boolean, prompts: Record<string, string>}} */
    const page = await ask("timeline", { before, path: log.path });
    if (asked !== log) return;
    const oldest = page.steps.at(-1);
    const joins = state.session !== ALL && log.steps.some((step) => step.commit === oldest?.commit);
    const older = joins ? log.steps.filter((step) => step.step < oldest.step) : [];
    log.steps = [...log.steps.filter((step) => step.step >= before), ...page.steps, ...older];
    if (!older.length) log.more = page.more;
    for (const [turn, prompt] of Object.entries(page.prompts)) log.prompts.set(turn, prompt);
    drawTimeline();
  } catch (error) {
    fill(byId("timeline"), explanation(error));
  }
}

/** @param {Step} step */
function stepItem(step) {
  const [{ steps }, number] = [state, step.step];
  /** @param {MouseEvent} event */
  const onclick = (event) => {
    if (!event.shiftKey || !steps || isExport) return;
    event.preventDefault();
    go([Math.min(steps[0], number), Math.max(steps[1], number)]);
  };
  const isChosen = steps && steps[0] <= number && number <= steps[1];
  const isNew = number > state.since && step.own && step.tool !== "review";
  const id = state.session === ALL ? `step-${step.session}-${number}` : `step-${number}`;
  return el(
    `a.step.${step.own ? "" : "outside"}.${isChosen ? "chosen" : ""}.${isNew ? "fresh" : ""}`,
    { href: link([number, number], step.session), id, onclick, title: isNew ? "New since you last looked" : "" },
    el("span.dot", number),
    el(
      "div",
      el("div.subject", legible(step.subject)),
      (step.instructions ?? step.command) && el("div.why", step.instructions ?? step.command),
      el("div.facts", step.tool && el("code", step.tool), clock(step.time), stepBadges(step)),
    ),
  );
}

/** @param {Refusal} refusal */
function refusalItem({ code, rule, message, tool, time }) {
  const facts = el("div.facts", tool && el("code", tool), clock(time), badge("bad", `refused: ${rule ?? code}`));
  return el(
    "div.step.refusal",
    el("span.dot", "✕"),
    el("div", el("div.why", { title: message }, sentence(message)), facts),
  );
}

/** Steps and refusals in runs that share a turn. An outside step goes with the step that found it. */
function turns() {
  /** @type {(Step | Refusal)[]} */
  const entries = [...log.steps];
  for (const refusal of log.path ? [] : state.refusals) {
    const after = refusal.after_step ?? log.steps.find((step) => step.time <= refusal.time)?.step ?? 0;
    const at = entries.findIndex((entry) => ("step" in entry ? entry.step : (entry.after_step ?? Infinity)) <= after);
    if (at >= 0 || !log.more) entries.splice(at < 0 ? entries.length : at, 0, refusal);
  }
  /** @type {Run[]} */
  const runs = [];
  for (const entry of entries) {
    const [run, session] = [runs.at(-1), ("step" in entry && entry.session) || state.session];
    if (run?.session === session && (run.turn === entry.turn || ("own" in entry && !entry.own)))
      run.entries.push(entry);
    else runs.push({ turn: entry.turn, session, entries: [entry] });
  }
  return runs;
}

/** @type {(run: Run, index: number, runs: Run[]) => Child} */
const turnItem = ({ turn, session, entries }, index, runs) => {
  const numbers = entries.filter((entry) => "step" in entry).map((entry) => entry.step);
  const [prompt, range] = [log.prompts.get(turn), /** @type {Lines} */ ([numbers.at(-1), numbers[0]])];
  const hasRange = numbers.length > 1 && !isExport && !log.path;
  const head = el(
    "header",
    canSquash() && numbers.length > 0 && pickBox(`turn ${turn}`, "Tick this turn to land", () => ({ turn })),
    el(prompt ? "p" : "p.hint", { title: prompt ?? "" }, prompt ?? `Turn ${turn}`),
    hasRange && el("a", { href: link(range, session) }, `Diff ${range.join("–")}`),
  );
  const items = entries.map((entry) => ("step" in entry ? stepItem(entry) : refusalItem(entry)));
  const starts = state.session === ALL && runs[index - 1]?.session !== session;
  return [starts && el("h2", el("a", { href: link(null, session) }, session)), el("section.turn", turn && head, items)];
};

function drawTimeline() {
  const pane = byId("timeline");
  const wasChosen = pane.querySelector(".chosen")?.id;
  const refused = state.refusals.length > 0 && ` · ${state.refusals.length} refused`;
  refill(
    pane,
    el("h2", `Timeline · ${count(state.info.step_count, "step")}`, refused),
    el(
      `a.step.all.${state.steps ? "" : "chosen"}`,
      { href: link(null), id: "step-all" },
      el("span.dot", "Σ"),
      "Net change",
    ),
    log.path &&
      button("only", [el("code", legible(log.path)), "✕"], () => filterTimeline(), { title: "Show all steps" }),
    turns().map(turnItem),
    log.more && button("earlier", "Show earlier steps", () => loadTimeline(log.steps.at(-1).step)),
  );
  const chosen = pane.querySelector(".chosen");
  if (chosen?.id !== wasChosen) chosen?.scrollIntoView({ block: "nearest" });
}
