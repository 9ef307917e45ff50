// Draws one file's rows, unified or side by side.
import { decide, revertFile } from "./actions.js";
import { commentBox, editOf, rowOfComment } from "./comments.js";
import { conflictBox } from "./conflicts.js";
import { button, count, el, fill, isNarrow } from "./dom.js";
import { drafts, formOf, isDraftOn, openDraft } from "./drafts.js";
import { colouredText, markOf, rowAt, rowsOf, showAround } from "./lines.js";
import { choiceOf, pickBox, pickName } from "./picks.js";
import { canComment, canEdit, canSquash } from "./source.js";
import { link, preferences, state } from "./state.js";

const EXPAND_LINES = 20;
/** A long diff is cut into parts of this many lines, which the browser lays out only near the screen. */
const PART_LINES = 20;
const LONG_LINES = 600;

export const isSplit = () => preferences.get("layout") === "split" && !isNarrow();

/**
 * The numbers that a comment counts in.
 * @type {(isRemoved: boolean) => "old" | "disk"}
 */
const sideOf = (isRemoved) => (isRemoved ? "old" : "disk");

export class DiffView {
  /** @type {HTMLElement} */
  node = el("div");
  /** @type {Row[]} */
  rows = [];
  /** The step that wrote each line on disk. @type {Record<number, number>} */
  blame = {};

  /** @param {boolean} isPlain Whether it has neither buttons nor comments. */
  constructor(isPlain = false) {
    this.isPlain = isPlain;
  }

  /**
   * Takes a new version of the file. The context that was `opened` stays so.
   * @type {(file: Summary, content: Content, opened?: Mark[][]) => void}
   */
  load(file, content, opened = this.opened) {
    this.file = file;
    this.conflicts = content.altered?.conflicts ?? [];
    [this.rows, this.blame] = [rowsOf(file.path, content), {}];
    for (const ends of opened) {
      const [first, last] = ends.map((mark) => this.rows.indexOf(rowAt(this.rows, mark)));
      this.open(this.rows.slice(first, last + 1));
    }
    this.draw();
  }

  /** The first and last row of each run that the reader has opened. */
  get opened() {
    const { rows } = this;
    const ends = (/** @type {number} */ by) => rows.filter((row, at) => row.opened && !rows[at + by]?.opened);
    const lasts = ends(1);
    return ends(-1).map((first, index) => [markOf(rows, first), markOf(rows, lasts[index])]);
  }

  /** @param {Row[]} rows */
  open(rows) {
    for (const row of rows) row.shown = row.opened = row.kind !== "skip";
  }

  /** @returns {Line[]} */
  lines() {
    return Array.from(this.node.isConnected ? this.node.querySelectorAll(".line") : []);
  }

  /** @param {Mark} mark */
  reveal(mark) {
    const row = this.node.isConnected && rowAt(this.rows, mark);
    if (row && !row.shown) {
      const at = this.rows.indexOf(row);
      this.open(this.rows.slice(Math.max(0, at - EXPAND_LINES), at + EXPAND_LINES));
      this.draw();
    }
    return row && row.node;
  }

  /** Whether its line numbers stand for those of the file now. */
  get isLive() {
    return !this.isPlain && !this.file.steps;
  }

  /** The step whose diff it is, if it is one step's. */
  get step() {
    const { steps } = this.file;
    return steps && steps[0] === steps[1] ? steps[0] : null;
  }

  /** Those of the net change, and those that were made in this step's diff. */
  get comments() {
    const { path, from } = this.file;
    const own = state.comments.filter((comment) => !this.isPlain && [path, from].includes(comment.path));
    return own.filter((comment) => this.isLive || (this.step && comment.step === this.step && !this.file.isUnsure));
  }

  get drafts() {
    return this.isPlain ? [] : drafts.filter((draft) => isDraftOn(draft, this.file));
  }

  /** All that the drawing depends on, apart from the rows. */
  get setting() {
    const forms = [this.drafts.map(({ mark, more }) => [mark, more]), this.comments.map((it) => Boolean(editOf(it)))];
    return JSON.stringify([isSplit(), state.info?.state, state.since, this.comments, forms]);
  }

  /** Leaves the lines alone if it can, so that selected text stays selected. */
  freshen() {
    if (this.node.isConnected && this.drawnFor !== this.setting) this.draw();
  }

  draw() {
    this.drawnFor = this.setting;
    const focused = /** @type {HTMLElement} */ (this.node.contains(document.activeElement) && document.activeElement);
    const before = focused && (focused.closest(".line") ?? focused.closest(".notes")?.previousElementSibling);
    const split = isSplit() && !this.isPlain && ["modified", "moved"].includes(this.file.kind);
    const [notes, nodes] = [this.notes(), /** @type {HTMLElement[]} */ ([])];
    this.rows.forEach((row, index) => notes.has(row) && showAround(this.rows, index));
    for (let at = 0, run; at < this.rows.length; at += run.length) {
      run = this.runFrom(at);
      if (!run[0].shown) nodes.push(this.gap(run, at));
      for (const rows of !run[0].shown ? [] : split ? pairUp(run) : run.map((row) => [row])) {
        const found = [...new Set(rows)].flatMap((row) => notes.get(row) ?? []);
        nodes.push(this.line(rows), ...(found.length ? [el("div.notes", found)] : []));
      }
    }
    this.node.className = `diff ${split ? "split" : "unified"} ${this.isLive ? "" : "past"}`;
    fill(this.node, nodes.length > LONG_LINES ? inParts(nodes) : nodes);
    this.drawBlame();
    const heir = /** @type {Line} */ (before)?.rows?.find((row) => this.rows.includes(row))?.node;
    if (focused) (focused.isConnected ? focused : heir)?.focus({ preventScroll: true });
  }

  /** What goes below each row: conflicts, comments and forms. */
  notes() {
    const [{ rows, file }, notes] = [this, /** @type {Map<Row, HTMLElement[]>} */ (new Map())];
    /** @type {(row: Row, node: HTMLElement) => unknown} */
    const add = (row, node) => notes.set(row, [...(notes.get(row) ?? []), node]);
    /** @type {(line: number, side: "old" | "disk") => Row} */
    const near = (line, side) =>
      rows.findLast((row) => row[side] && row[side] <= line) ?? rows.find((row) => !row.skip);
    for (const conflict of canEdit(file.session) ? this.conflicts : []) {
      add(
        near(conflict.line, "disk"),
        conflictBox(conflict, "back", (side) => decide(file, conflict, side)),
      );
    }
    for (const comment of this.comments) {
      const [first, side] = [rowOfComment(comment, rows), sideOf(comment.removed)];
      const end = (first?.[side] ?? comment.line) + (comment.last_line ?? comment.line) - comment.line;
      add(near(end, side), commentBox(comment, !first));
    }
    for (const draft of this.drafts) {
      const [row, side] = [rowAt(rows, draft.mark), sideOf(draft.mark.kind === "removed")];
      const first = row[side] || near(draft.mark.new || draft.mark.base, side)[side];
      if (side === "disk") draft.path = file.path;
      add(near(first + draft.more, side), formOf(draft, first));
    }
    return notes;
  }

  /**
   * The rows from `start` that are alike: hidden, unchanged or changed.
   * @param {number} start
   */
  runFrom(start) {
    const sort = (/** @type {Row} */ row) => (row.shown ? (row.hunk ?? "same") : "hidden");
    let end = start + 1;
    while (end < this.rows.length && sort(this.rows[end]) === sort(this.rows[start])) end++;
    return this.rows.slice(start, end);
  }

  /** @type {(run: Row[], start: number) => HTMLElement} */
  gap(run, start) {
    const skipAt = run.findIndex((row) => row.skip);
    const [above, below] = skipAt < 0 ? [run, run] : [run.slice(0, skipAt), run.slice(skipAt + 1)];
    /** @type {(label: string, title: string, rows: Row[]) => HTMLElement} */
    const expand = (label, title, rows) => {
      const show = () => {
        this.open(rows);
        this.draw();
        rows[0].node.focus({ preventScroll: true });
      };
      return button("quiet", label, show, { title });
    };
    const length = run.reduce((sum, row) => sum + (row.skip ?? 1), 0);
    const lines = count(length, "unchanged line");
    const [isLong, isLast] = [skipAt >= 0 || run.length > EXPAND_LINES, start + run.length === this.rows.length];
    const heading = !isLast && below.findLast((row) => /^[A-Za-z_].*[({:]/.test(row.text));
    return el(
      "div.gap",
      isLong && start > 0 && above.length > 0 && expand("↓", "Show more below", above.slice(0, EXPAND_LINES)),
      isLong && !isLast && below.length > 0 && expand("↑", "Show more above", below.slice(-EXPAND_LINES)),
      skipAt < 0 ? expand(`Show ${lines}`, "", run) : el("span", lines),
      heading && el("code", heading.text.slice(0, 120)),
    );
  }

  /**
   * One row, or an old and a new one side by side.
   * @param {Row[]} rows
   */
  line(rows) {
    const [{ file }, left, right, first] = [this, rows[0], rows.at(-1), rows.find(Boolean)];
    const takesComments = canComment() && (this.isLive || (!this.isPlain && this.step));
    /** @type {(row: Row, side: "old" | "new") => HTMLElement} */
    const number = (row, side) => {
      const offers = takesComments && row?.[side] > 0 && (side === "new" || row.kind === "removed");
      const ariaLabel = `Comment on ${side === "old" ? "old " : ""}line ${row?.[side]}`;
      const onclick = (/** @type {MouseEvent} */ event) => this.startComment(row, event.shiftKey);
      const add = offers && el("button.add", { type: "button", ariaLabel, tabIndex: -1, onclick });
      return el(`span.number.${row?.kind ?? "void"}`, row?.[side] || "", add);
    };
    /** @type {(row: Row) => HTMLElement} */
    const text = (row) => {
      const look = `${row?.kind ?? "void"}.${row?.dimmed ? "dimmed" : ""}.${row?.isAltered ? "altered" : ""}`;
      return el(`span.text.${look}`, { title: row?.dimmed ? `Only ${row.dimmed}` : "" }, row && colouredText(row));
    };
    // A move goes or lands whole.
    const hunk = this.isLive && !file.from && first.hunk;
    const isOneHunk = file.kind !== "modified" || file.modes.includes("link");
    const revert = hunk && canEdit(file.session) ? () => revertFile(file, isOneHunk ? null : hunk.lines) : null;
    const starts = first.hunk && this.rows[first.hunk.start] === first;
    const controls = starts && [
      hunk &&
        canSquash() &&
        !isOneHunk &&
        pickBox(pickName(file, hunk), "Tick this hunk to land", () => choiceOf(file, hunk)),
      revert && this.revertButton(hunk, revert),
    ];
    const margin = this.isLive && el("span.margin", el("span.author"), controls);
    const cells = [number(left, "old"), rows.length > 1 && text(left), number(right, "new"), text(right), margin];
    const comment = takesComments ? () => this.startComment(right ?? left, false) : null;
    const node = el(`div.line.${starts ? "hunk" : ""}`, { tabIndex: -1, rows, comment, revert }, cells);
    for (const row of rows) if (row) row.node = node;
    return node;
  }

  /**
   * Pointing at it shows which lines would go.
   * @type {(hunk: Hunk, revert: () => unknown) => HTMLElement}
   */
  revertButton(hunk, revert) {
    const aim = (/** @type {boolean} */ isAimed) => () =>
      this.rows.forEach((row) => row.hunk === hunk && row.node.classList.toggle("aimed", isAimed));
    const labels = { ariaLabel: "Revert hunk", title: "Revert this hunk (x)" };
    return button("revert", "↶", revert, { ...labels, onpointerenter: aim(true), onpointerleave: aim(false) });
  }

  /** Each run of lines by one step is labelled once; the rest show their link when pointed at. */
  drawBlame() {
    let previous = 0;
    for (const row of this.isLive ? this.rows : []) {
      const step = row.kind === "added" && !row.isAltered && this.blame[row.disk];
      const look = `${step === previous ? "again" : ""}.${step > state.since ? "fresh" : ""}`;
      const href = step && link([step, step], this.file.session);
      if (step) fill(row.node.querySelector(".author"), el(`a.${look}`, { href, tabIndex: -1 }, `step ${step}`));
      previous = step;
    }
  }

  /**
   * With `stretches`, the latest draft on that side reaches to this row instead.
   * @type {(row: Row, stretches: boolean) => void}
   */
  startComment(row, stretches) {
    const [{ rows, file }, side] = [this, sideOf(row.kind === "removed")];
    const alike = this.drafts.filter(({ mark }) => (mark.kind === "removed") === (side === "old"));
    const draft = alike.findLast(({ mark }) => stretches || rowAt(rows, mark) === row);
    const path = (side === "old" && file.from) || file.path;
    if (draft && stretches) {
      const start = rowAt(rows, draft.mark);
      const [first, last] = [start, row].sort((a, b) => a[side] - b[side]);
      Object.assign(draft, { mark: markOf(rows, first), more: last[side] - first[side] });
    }
    openDraft(draft ?? { session: file.session, path, text: "", step: this.step, mark: markOf(rows, row), more: 0 });
  }
}

/** @param {Row[]} run */
function pairUp(run) {
  const [old, fresh] = [run.filter((row) => row.old), run.filter((row) => row.new)];
  return Array.from({ length: Math.max(old.length, fresh.length) }, (_, index) => [old[index], fresh[index]]);
}

/** @param {HTMLElement[]} nodes */
function inParts(nodes) {
  /** @type {HTMLElement[][]} */
  const parts = [];
  for (const node of nodes) {
    // Notes stay with their line.
    if (!parts.length || (parts.at(-1).length >= PART_LINES && !node.matches(".notes"))) parts.push([]);
    parts.at(-1).push(node);
  }
  return parts.map((part, index) => el(`div.${index < parts.length - 1 ? "part" : ""}`, part));
}
