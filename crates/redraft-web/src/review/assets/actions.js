// Taking back and landing, and what is said when that is refused.
import { button, closeDialog, count, dialog, el, fill, legible, sentence, submits, toast } from "./dom.js";
import { act, ask } from "./source.js";
import { changed, state } from "./state.js";

/** The hint for an approval tells an agent to ask the user, who here has a control for it. */
export const explanation = ({ code, message, hint }) =>
  el("div.problem", el("p", sentence(message)), code !== "approval_required" && el("p.hint", hint));

/** Says why nothing was done, and offers the way past it if there is one. */
export function refused(error, retry) {
  const conflict = error.code === "conflict";
  dialog(conflict ? "Conflict: nothing was changed" : "That could not be done", explanation(error), [
    retry &&
      conflict &&
      error.can_force &&
      button("danger", "Save what is there and restore anyway", () => retry({ force: true })),
    retry && error.code === "approval_required" && button("danger", "Approve", () => retry({ approve: true })),
  ]);
}

let isActing = false;

/** One at a time, so that a double click does not act twice. */
async function takeBack(action, done, options = {}) {
  if (isActing) return;
  isActing = true;
  closeDialog();
  try {
    const outcome = await act(action, options);
    const said = [outcome.changes.length ? done : "Nothing changed.", ...(outcome.warnings ?? []).map(sentence)];
    // Not a redo: by the time of the click, the agent may have undone something of its own.
    const bringBack = () => takeBack({ act: "revert", step: outcome.step, isReturn: true }, "Brought back.");
    toast(said.join(" "), action.act !== "redo" && !action.isReturn && outcome.step && button("", "Bring back", bringBack));
  } catch (error) {
    refused(error, (more) => takeBack(action, done, { ...options, ...more }));
  }
  isActing = false;
  changed();
}

export const redo = () => takeBack({ act: "redo" }, "Brought back.");

export const revertStep = (step) => takeBack({ act: "revert", step }, `Reverted step ${step}.`);

export function revertFile({ path, fingerprint }, lines) {
  const done = `Reverted ${lines ? "a hunk of " : ""}${legible(path)}.`;
  return takeBack({ act: "revert_file", path, lines, seen: fingerprint }, done);
}

const changeList = (changes) =>
  el(
    "ul.paths",
    changes.map(({ kind, path }) => el("li", el(`span.kind.${kind}`, { title: kind }), legible(path))),
  );

export async function rollBack(step) {
  const action = { act: "rollback", step };
  const run = (options) => takeBack(action, `Rolled back to step ${step}.`, options);
  try {
    const { changes } = await act(action, { dry_run: true });
    const what = step ? `the session's work after step ${step}` : "all of the session's work";
    const body = [
      el("p", `This takes back ${what}. Other people's lines stay, and Redo brings it back.`),
      changeList(changes),
    ];
    dialog(`Roll back to step ${step}`, body, [button("danger", "Roll back", () => run())]);
  } catch (error) {
    refused(error, run);
  }
}

function landing({ changes, branch, private_left_out, outside_left_out, discarded, warnings = [] }) {
  const leftOut = (what, paths) => paths.length > 0 && el("p.hint", `${what}: ${paths.map(legible).join(", ")}`);
  const open = state.comments.filter((comment) => !comment.done).length;
  return [
    el("p", `${count(changes.length, "file")} will land on `, el("code", branch), " as one commit."),
    changeList(changes),
    leftOut("Private, so left out", private_left_out),
    leftOut("Other people's changes are left out of", outside_left_out),
    leftOut("Someone has thrown away lines of the session's in", discarded),
    [...warnings, open > 0 && `${count(open, "comment")} still open.`].map(
      (text) => text && el("p.caution", sentence(text)),
    ),
  ];
}

/** Messages outlive a dialog that was closed to look at something. */
const drafts = new Map();

export async function squash() {
  let files = state.files;
  try {
    if (state.steps) ({ files } = await ask("changes"));
  } catch (error) {
    return refused(error);
  }
  const [session, seen] = [state.session, files.map((file) => file.fingerprint).join("")];
  const message = el("textarea", {
    rows: 5,
    value: drafts.get(session) ?? "",
    ariaLabel: "Commit message",
    placeholder: "Commit message. Left empty, it lists the files.",
    oninput: () => drafts.set(session, message.value),
    onkeydown: (event) => submits(event) && land.click(),
  });
  const branch = el("input", { placeholder: state.info.branch ?? "branch", onchange: () => attempt(true) });
  const whole = el("input", { type: "checkbox", onchange: () => attempt(true) });
  const approve = el("input", { type: "checkbox", onchange: () => attempt(true) });
  const approval = el("label", { hidden: true }, approve, "Approve the sensitive changes");
  const plan = el("div.plan", el("p.hint", "Checking…"));
  const land = button("primary", "Squash", () => attempt(false));

  async function attempt(dry_run) {
    const named = { message: message.value.trim() || null, branch: branch.value.trim() || null };
    if (!dry_run) land.disabled = true;
    try {
      const action = { act: "squash", ...named, include_outside: whole.checked, seen };
      const landed = await act(action, { session, dry_run, approve: approve.checked });
      fill(plan, landing(landed));
      if (landed.commit) {
        closeDialog();
        toast(
          [`Squashed onto ${landed.branch} as ${landed.commit.slice(0, 10)}.`, ...(landed.warnings ?? [])].join(" "),
        );
      }
    } catch (error) {
      approval.hidden &&= error.code !== "approval_required";
      fill(plan, explanation(error));
    }
    if (!dry_run) land.disabled = false;
    changed();
  }

  const options = el(
    "div.options",
    el("label", "Into", branch),
    el("label", whole, "Include others' changes to these files"),
  );
  dialog(`Squash ${session}`, [message, options, approval, plan], [land]);
  attempt(true);
}
