// The bar at the top, and the summary above the files.
import { redo, revertStep, rollBack, squash } from "./actions.js";
import { isSplit } from "./diff.js";
import { badge, button, byId, clock, count, el, fill, legible, notice, tally } from "./dom.js";
import { visibleCards } from "./files.js";
import { showKeys } from "./keys.js";
import { canEdit, isExport } from "./source.js";
import { go, link, prefer, preference, state } from "./state.js";
import { isTimelineOpen, showTimeline, stepBadges } from "./timeline.js";

export const canSquash = () => !isExport && ["open", "fetched"].includes(state.info?.state);

export function applyTheme() {
  document.documentElement.style.colorScheme = preference("theme") ?? "";
}

export function toggleTheme() {
  const isDark = preference("theme")
    ? preference("theme") === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  prefer("theme", isDark ? "light" : "dark");
  applyTheme();
}

export function setLayout(split) {
  prefer("layout", split ? "split" : "unified");
  for (const { view } of visibleCards()) view.freshen();
  drawHeader();
}

export const toggleTimeline = () => showTimeline(!isTimelineOpen());

function sessionPicker() {
  const option = ({ name, state: status, step_count }) =>
    el(
      "option",
      { value: name, selected: name === state.session },
      `${name} · ${count(step_count, "step")}${status === "open" ? "" : ` · ${status}`}`,
    );
  const missing = !state.info && el("option", { selected: true, disabled: true }, "Choose a session");
  const onchange = ({ target }) => go(null, target.value);
  return el(
    "select",
    { id: "sessions", ariaLabel: "Session", onchange },
    missing,
    state.sessions.toReversed().map(option),
  );
}

export function drawHeader() {
  const { info } = state;
  const focused = byId("header").contains(document.activeElement) && document.activeElement.id;
  const layout = (label, split) =>
    button("", label, () => setLayout(split), { id: label, ariaPressed: String(isSplit() === split) });
  document.title = [state.session, state.project, "Redraft"].filter(Boolean).join(" · ");
  fill(
    byId("header"),
    el("h1", "Redraft", el("span.hint", legible(state.project))),
    isExport ? el("b", state.session) : state.sessions.length > 0 && sessionPicker(),
    info && (isExport ? badge("plain", "read-only") : badge(info.state === "open" ? "good" : "plain", info.state)),
    el("span.spacer"),
    info && el("span.segments", layout("Unified", false), layout("Split", true)),
    info &&
      button("quiet", "Timeline", toggleTimeline, { id: "show-timeline", title: "Show or hide the timeline (t)" }),
    button("quiet", "◐", toggleTheme, { id: "theme", ariaLabel: "Switch theme", title: "Light or dark (d)" }),
    button("quiet", "?", showKeys, { id: "keys", ariaLabel: "Keys", title: "Keys (?)" }),
    canEdit() && button("", "Redo", redo, { id: "redo", title: "Bring back what was last taken back (r)" }),
    canSquash() && button("primary", "Squash…", squash, { id: "squash" }),
  );
  if (focused) byId(focused)?.focus();
}

function stepFacts(step, prompt) {
  const fact = (name, value) => value && [el("dt", name), el("dd", value)];
  const merged = ({ merger, verification, repairs = [] }) => [`${merger}, ${verification}`, ...repairs].join("\n");
  return el(
    "dl",
    fact("Prompt", prompt),
    fact("Instructions", step.instructions),
    fact("Command", step.command),
    fact("Made by", step.own && [step.tool, step.actor].filter(Boolean).join(", ")),
    step.merges?.map((merge) => fact("Merge", merged(merge))),
    step.flags?.map(({ path, rule }) => fact("Flag", `The rule ${rule} would have refused ${legible(path)}`)),
  );
}

export function drawSummary({ step, prompt, omitted }) {
  const { info, steps, files } = state;
  const sum = (side) => files.reduce((total, file) => total + file[side], 0);
  const title = step
    ? `Step ${step.step}: ${legible(step.subject)}`
    : steps
      ? `Steps ${steps.join(" to ")}`
      : "Net change";
  const origin = [
    info.branch && ["on ", el("code", info.branch)],
    info.base && [" from ", el("code", info.base.slice(0, 10))],
  ];
  const actions = canEdit() && [
    step?.own && button("", "Revert step", () => revertStep(step.step)),
    steps && steps[1] < info.step_count && button("", "Roll back to here…", () => rollBack(steps[1])),
    !steps && files.length > 0 && button("quiet", "Roll back all…", () => rollBack(0)),
  ];
  const why = info.step_count
    ? "The session's work has been taken back, or cancels out."
    : "Its edits will show here as they are made.";
  fill(
    byId("summary"),
    steps && el("a", { href: link(null) }, "← Net change"),
    el("div.title", el("h2", title), step && stepBadges(step), el("span.spacer"), actions),
    el(
      "div.facts",
      el("span", count(files.length, "file")),
      tally({ added: sum("added"), removed: sum("removed") }),
      step
        ? [clock(step.time), el("code", step.commit.slice(0, 10))]
        : el("span", steps ? "Outside changes are included" : origin),
      !steps && info.landed && el("span", "landed as ", el("code", info.landed.slice(0, 10))),
    ),
    step && stepFacts(step, prompt),
    omitted
      ? notice("Left out", "An export does not hold the diffs of outside steps, or of undone ones.")
      : !files.length && notice("No changes", !steps && why),
  );
}
