// What stands above the files.
import { revertStep, rollBack } from "./actions.js";
import { button, byId, clock, count, el, legible, notice, refill, tally } from "./dom.js";
import { canEdit } from "./source.js";
import { changed, identity, link, memory, state } from "./state.js";
import { stepBadges } from "./timeline.js";

/** @type {(step: Step, prompt: string) => HTMLElement} */
const stepFacts = (step, prompt) => {
  /** @type {(name: string, value: string | false) => Child} */
  const fact = (name, value) => value && [el("dt", name), el("dd", value)];
  return el(
    "dl",
    fact("Prompt", prompt),
    fact("Instructions", step.instructions),
    fact("Command", step.command),
    fact("Made by", step.own && [step.tool, step.actor].filter(Boolean).join(", ")),
    step.merges?.map(({ merger, verification, repairs = [] }) =>
      fact("Merge", [`${merger}, ${verification}`, ...repairs].join("\n")),
    ),
    step.flags?.map(({ path, rule }) => fact("Flag", `The rule ${rule} would have refused ${legible(path)}`)),
  );
};

/** @param {number} steps */
function news(steps) {
  const { info, since } = state;
  const catchUp = () => {
    memory.set(`since ${identity(info)}`, info.step_count);
    changed();
  };
  const range = el(
    "a",
    { href: link([since + 1, info.step_count]) },
    `${count(steps, "new step")} since you last looked`,
  );
  return el("p.news", range, button("quiet", "Mark as seen", catchUp));
}

/** @param {Changes} changes */
export function drawSummary({ files, unsure = [], new_steps, step, prompt, omitted }) {
  const { info, steps } = state;
  const sum = (/** @type {"added" | "removed"} */ side) => files.reduce((total, file) => total + file[side], 0);
  const title = step
    ? `Step ${step.step}: ${legible(step.subject)}`
    : steps
      ? `Steps ${steps.join(" to ")}`
      : "Net change";
  const origin = [
    info.members && `of ${info.members.join(", ") || "no open session"}`,
    info.branch && ["on ", el("code", info.branch)],
    info.base && [" from ", el("code", info.base.slice(0, 10))],
  ];
  const actions = canEdit() && [
    step?.own && button("", "Revert step", () => revertStep(step.step)),
    steps && steps[1] < info.step_count && button("", "Roll back to here…", () => rollBack(steps[1])),
    !steps && files.length > 0 && button("quiet", "Roll back all…", () => rollBack(0)),
  ];
  const why = info.step_count
    ? "The work has landed, been taken back or cancels out."
    : "Edits will show here as they are made.";
  refill(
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
      unsure.length > 0 && el("span.caution", `${count(unsure.length, "unsure change")} to decide`),
    ),
    new_steps > 0 && news(new_steps),
    step && stepFacts(step, prompt),
    omitted
      ? notice("Left out", "An export does not hold the diffs of outside steps, or of undone ones.")
      : !files.length && !unsure.length && notice("No changes", !steps && why),
  );
}
