// Comments that are being written or edited. They outlive a reload.
import { button, byId, el, explanation, fill, submits, toast } from "./dom.js";
import { redrawComments } from "./files.js";
import { act } from "./source.js";
import { changed, memory } from "./state.js";

/** @type {Draft[]} */
export const drafts = memory.get("drafts") ?? [];

/** A form stays the same element while its file is redrawn. @type {Map<Draft, HTMLElement & {first?: number}>} */
const forms = new Map();

/** @type {(draft: Draft, file: Summary) => boolean} */
export const isDraftOn = ({ id, session, path, step }, file) =>
  !id &&
  session === file.session &&
  [file.path, file.from].includes(path) &&
  (file.steps ? file.steps.every((number) => number === step) : !step);

export const saveDrafts = () => memory.set("drafts", drafts);

/** @param {Draft} draft */
export function openDraft(draft) {
  if (!drafts.includes(draft)) drafts.push(draft);
  saveDrafts();
  redrawComments();
  forms.get(draft)?.querySelector("textarea").focus();
}

/** @param {Draft} draft */
function closeDraft(draft) {
  const line = /** @type {HTMLElement} */ (forms.get(draft)?.closest(".notes")?.previousElementSibling);
  (line ?? byId("main")).focus({ preventScroll: true });
  if (drafts.includes(draft)) drafts.splice(drafts.indexOf(draft), 1);
  forms.delete(draft);
  saveDrafts();
  redrawComments();
}

/** @param {Draft} draft */
export function discardDraft(draft) {
  closeDraft(draft);
  if (draft.text.trim())
    toast(
      "The draft is discarded.",
      button("", "Restore it", () => openDraft(draft)),
    );
}

/** @param {Draft} draft */
function newForm(draft) {
  const problem = el("div");
  const send = button("primary", draft.id ? "Save" : "Comment", async () => {
    const { session, path, text, id, step, mark, more } = draft;
    const place = { path, step, lines: [form.first, form.first + more], removed: mark?.kind === "removed" };
    send.disabled = true;
    try {
      await act(id ? { act: "edit_comment", id, text } : { act: "comment", ...place, text }, { session });
      closeDraft(draft);
      changed();
    } catch (error) {
      fill(problem, explanation(error));
    }
    send.disabled = false;
  });
  /** @type {(change: Partial<Draft>) => void} */
  const note = (change) => {
    Object.assign(draft, change);
    saveDrafts();
  };
  const text = el("textarea", {
    rows: 3,
    value: draft.text,
    ariaLabel: "Comment",
    placeholder: "Tell the agent what to change",
    oninput: () => note({ text: text.value }),
  });
  const last = el("input.last", {
    type: "number",
    oninput: () => note({ more: Math.max(0, last.value - form.first) }),
  });
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    if (!submits(event) && event.key !== "Escape") return;
    event.stopPropagation();
    event.preventDefault();
    if (submits(event)) send.click();
    else discardDraft(draft);
  };
  const range = !draft.id && el("label", el("span"), last);
  const cancel = button("", "Cancel", () => discardDraft(draft));
  const form = el("div.comment", { onkeydown }, text, problem, el("footer", range, el("span.spacer"), cancel, send));
  return form;
}

/**
 * `first` is the number that a new comment's first line has now.
 * @type {(draft: Draft, first?: number) => HTMLElement}
 */
export const formOf = (draft, first) => {
  const form = forms.get(draft) ?? forms.set(draft, newForm(draft)).get(draft);
  form.first = first;
  if (!draft.id) {
    fill(form.querySelector("label span"), `From ${draft.mark.kind === "removed" ? "old " : ""}line ${first} to`);
    Object.assign(form.querySelector(".last"), { min: first, value: first + draft.more });
  }
  return form;
};
