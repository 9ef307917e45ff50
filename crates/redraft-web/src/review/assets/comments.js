// Comments for the agent: beside their lines, and as a list.
import { refused } from "./actions.js";
import { badge, button, byId, clock, closeDialog, dialog, el, excerpt, legible, refill } from "./dom.js";
import { discardDraft, drafts, formOf, isDraftOn, openDraft } from "./drafts.js";
import { revealComment } from "./files.js";
import { act, isExport } from "./source.js";
import { changed, state } from "./state.js";

/** @type {(comment: Remark) => string} */
export const commentId = ({ session, id }) => `comment-${session}-${id}`;

/** @type {(comment: Remark) => string} */
const linesOf = ({ line, last_line }) => (last_line ? `${line}–${last_line}` : `${line}`);

/** @type {(comment: Remark) => Draft} */
export const editOf = ({ session, id }) => drafts.find((draft) => draft.id === id && draft.session === session);

/** @param {Remark} comment */
function commentButtons(comment) {
  const { session, id, path, text, done } = comment;
  /** @type {(action: object) => Promise<unknown>} */
  const send = (action) => act({ ...action, id }, { session }).then(changed, refused);
  const remove = () =>
    dialog(`Delete comment ${id}`, el("p.words", text), [
      button("danger", "Delete", () => send({ act: "delete_comment" }).then(closeDialog)),
    ]);
  return [
    button("quiet", done ? "Reopen" : "Mark done", () => send({ act: "mark_comment", done: !done })),
    button("quiet", "Edit", () => openDraft({ session, path, text, id })),
    button("quiet", "Delete…", remove),
  ];
}

/**
 * Where its lines are not in view, it quotes them.
 * @type {(comment: Remark, isApart: boolean) => HTMLElement}
 */
export const commentBox = (comment, isApart) => {
  if (editOf(comment)) return Object.assign(formOf(editOf(comment)), { id: commentId(comment) });
  const where = [comment.removed && "old", comment.last_line ? "lines" : "line", linesOf(comment)].filter(Boolean);
  const head = el(
    "div.about",
    el("b", `Comment ${comment.id}`),
    comment.done ? badge("good", "done") : badge("warn", "open"),
    el("span.hint", where.join(" "), comment.step && ` in step ${comment.step}`),
    clock(comment.time),
    !isExport && commentButtons(comment),
  );
  const quote = isApart && comment.quote && [el("span.hint", "It was made on:"), excerpt(comment.quote)];
  return el(
    `div.comment.${comment.done ? "done" : ""}`,
    { id: commentId(comment) },
    head,
    quote,
    el("p", comment.text),
  );
};

/** @type {(text: string) => string} */
const plain = (text) =>
  text
    .replace(/[\u{10ff80}-\u{10ffff}\ufffd]/gu, "")
    .trim()
    .slice(0, 80);

/**
 * The row that a comment starts on now: the nearest that reads as it did, if any does.
 * @type {(comment: Remark, rows: Row[]) => Row}
 */
export const rowOfComment = ({ line, quote, removed }, rows) => {
  /** @type {(row: Row) => number} */
  const number = (row) => (removed ? row.old : row.disk);
  const first = quote && plain(quote.split("\n")[0]);
  const alike = rows.filter((row) => number(row) && (typeof quote === "string" ? plain(row.text) === first : true));
  return alike.sort((a, b) => Math.abs(number(a) - line) - Math.abs(number(b) - line))[0];
};

/** The comments that the reader has opened in the list, since no file in view has them. @type {Set<string>} */
const openInList = new Set();

export function drawComments() {
  const open = state.comments.filter((comment) => !comment.done);
  /** @param {Remark} comment */
  const item = (comment) => {
    const id = commentId(comment);
    const show = async () => {
      if (!openInList.delete(id) && !(await revealComment(comment))) openInList.add(id);
      drawComments();
    };
    const place = el("code", `${legible(comment.path.split("/").pop())}:${linesOf(comment)}`);
    const isOpen = openInList.has(id) && !byId("cards").contains(byId(id));
    const jump = button("remark", [place, !isOpen && el("span", comment.text)], show);
    return el(`div.listed.${comment.done ? "done" : ""}`, jump, isOpen && commentBox(comment, true));
  };
  const isStray = (/** @type {Draft} */ draft) =>
    !draft.id && draft.text && !state.files.some((file) => isDraftOn(draft, file));
  const strays = drafts.filter(isStray).map((draft) => {
    const discard = button("", "Discard", () => discardDraft(draft));
    return el(
      "div.comment",
      el("b", `Draft for ${legible(draft.path)}, whose lines are not in this view`),
      el("p", draft.text),
      discard,
    );
  });
  const all = [...open, ...state.comments.filter((comment) => comment.done)];
  const focused = /** @type {HTMLElement} */ (document.activeElement.closest("#comments textarea"));
  refill(byId("comments"), all.length > 0 && [el("h2", `Comments · ${open.length} open`), all.map(item)], strays);
  focused?.focus();
}
