// Taking back and claiming, and what is said when that is refused.
import { conflictBox } from "./conflicts.js";
import { button, closeDialog, dialog, el, explanation, legible, sentence, toast } from "./dom.js";
import { plannedChanges } from "./plans.js";
import { act } from "./source.js";
import { changed, state } from "./state.js";

/** @typedef {{session: string, resolutions?: Record<string, Side>, force?: boolean, approve?: boolean, token?: string}} Terms */
/** @typedef {{action: {act: string} & Record<string, unknown>, done: string, terms: Terms, title?: string, what?: string}} Deed */

/** @type {(deed: Deed, more: Partial<Terms>) => Deed} */
const withTerms = (deed, more) => ({ ...deed, terms: { ...deed.terms, token: null, ...more } });

/**
 * Says why nothing was done, and offers the ways past it.
 * @type {(error: Problem, deed?: Deed) => void}
 */
export const refused = (error, deed) => {
  const isConflict = deed && error.code === "conflict";
  /** @type {(more: Partial<Terms>) => unknown} */
  const retry = (more) => (deed.title ? confirmFirst : carryOut)(withTerms(deed, more));
  const boxes = (error.conflicts ?? []).map((conflict) =>
    conflictBox(conflict, "back", (side) => retry({ resolutions: { ...deed.terms.resolutions, [conflict.id]: side } })),
  );
  const what = `${sentence(error.message)}. That work goes too, whoever made it: these are all the lines that would change.`;
  const force = () => confirmFirst({ ...withTerms(deed, { force: true }), title: "Restore the files whole", what });
  dialog(
    isConflict ? "Conflict: nothing was changed" : "That could not be done",
    [explanation(error), isConflict && boxes],
    [
      isConflict && error.can_force && button("danger", "Restore the files whole…", force),
      deed && error.code === "approval_required" && button("danger", "Approve", () => retry({ approve: true })),
    ],
  );
};

let isActing = false;

/** @param {Deed} deed */
async function carryOut(deed) {
  if (isActing) return;
  const { action, done, terms } = deed;
  isActing = true;
  closeDialog();
  try {
    /** @type {{step?: number, changes: {path: string}[], warnings?: string[]}} */
    const { step, changes, warnings = [] } = await act(action, terms);
    const paths = changes.map(({ path }) => legible(path));
    const named = paths.slice(0, 3).join(", ") + (paths.length > 3 ? ` and ${paths.length - 3} more` : "");
    const said =
      changes.length || ["claim", "keep_theirs"].includes(action.act)
        ? done.replace("{}", () => named)
        : "No file changed.";
    const canReturn = step && changes.length > 0 && !["redo", "claim", "keep_theirs"].includes(action.act);
    toast(
      [said, ...warnings.map(sentence)].join(" "),
      canReturn && button("", "Bring back", () => redo(step, terms.session)),
    );
  } catch (error) {
    if (terms.token && error.code === "stale") confirmFirst(withTerms(deed, {}), true);
    else refused(error, deed);
  }
  isActing = false;
  changed();
}

/**
 * Shows all that it would change. The button then makes that change, or shows the list anew.
 * @type {(deed: Deed, isAgain?: boolean) => Promise<void>}
 */
const confirmFirst = async (deed, isAgain) => {
  try {
    /** @type {Plan} */
    const { token, flags, shown } = await act(deed.action, { ...deed.terms, plan: true });
    const body = [
      isAgain &&
        el("p.caution", "The files have changed since you were shown this. Nothing was done; here is the new list."),
      el("p", deed.what, " Redo brings it back."),
      plannedChanges(shown) || el("p.hint", "No file would change."),
      flags.map(({ path, rule }) => el("p.caution", `This approves a change to ${legible(path)} (${rule}).`)),
    ];
    const label = deed.terms.force ? "Restore" : deed.action.act === "rollback" ? "Roll back" : "Revert";
    dialog(deed.title, body, [button("danger", label, () => carryOut(withTerms(deed, { token })))]);
  } catch (error) {
    refused(error, deed);
  }
};

/** @type {(step?: number, session?: string) => Promise<void>} */
export const redo = (step, session = state.session) =>
  carryOut({ action: { act: "redo", step }, done: "Brought back the changes to {}.", terms: { session } });

/** @type {(step: number) => Promise<void>} */
export const revertStep = (step) =>
  carryOut({ action: { act: "revert", step }, done: `Reverted step ${step}.`, terms: { session: state.session } });

/** @type {(file: Summary, lines?: Lines, resolutions?: Record<string, Side>) => Promise<void>} */
export const revertFile = ({ session, path, fingerprint }, lines, resolutions) => {
  const deed = {
    action: { act: "revert_file", path, lines, seen: fingerprint },
    done: lines ? "Reverted a hunk of {}." : "Reverted {}.",
    terms: { session, resolutions },
  };
  if (!state.files.some((file) => [file.path, file.from].some((it) => it?.startsWith(`${path}/`))))
    return carryOut(deed);
  const what = "A file and a folder have had this name, so the files in that folder change too.";
  return confirmFirst({ ...deed, title: `Revert ${legible(path)}`, what });
};

/**
 * Lines that are kept are no longer the session's, or they would be a conflict again.
 * @type {(file: Summary, conflict: Conflict, side: Side) => Promise<void>}
 */
export const decide = (file, { id, line, session }, side) => {
  if (side === "session") return revertFile(file, [line, line], { [id]: side });
  const restored = side === "both" ? session.replace(/\n$/, "").split("\n").length : 0;
  return carryOut({
    action: { act: "keep_theirs", path: file.path, line, restored, seen: file.fingerprint },
    done: "The lines on disk stay, and are not the session's.",
    terms: { session: file.session, resolutions: { [id]: side } },
  });
};

/** @type {(file: Summary, is_own: boolean) => Promise<void>} */
export const claim = ({ session, path, from, steps }, is_own) =>
  carryOut({
    action: { act: "claim", paths: [path, from].filter(Boolean), step: steps[0], is_own },
    done: `That change is ${is_own ? "now" : "not"} the session's.`,
    terms: { session },
  });

/** @type {(step: number) => Promise<void>} */
export const rollBack = (step) =>
  confirmFirst({
    action: { act: "rollback", step },
    title: `Roll back to step ${step}`,
    what: `This takes back ${step ? `the session's work after step ${step}` : "all of the session's work"}. Other people's lines stay.`,
    done: `Rolled back to step ${step}.`,
    terms: { session: state.session },
  });
