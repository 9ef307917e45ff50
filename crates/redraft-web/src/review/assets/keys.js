// The keyboard. The cursor is the focused line.
import { redo } from "./actions.js";
import { isSplit } from "./diff.js";
import { byId, dialog, el } from "./dom.js";
import { revealFile, visibleCards } from "./files.js";
import { setLayout, toggleTheme, toggleTimeline } from "./header.js";
import { squash } from "./landing.js";
import { currentCard, cursor, topLine } from "./place.js";
import { canComment, canEdit, canSquash, isExport } from "./source.js";
import { ALL, go, state } from "./state.js";
import { toggleSidebar } from "./tree.js";

/**
 * Moves to the next line that matches `selector`, in this file or a further one.
 * @type {(selector: string, direction: number) => Promise<void>}
 */
const moveCursor = async (selector, direction) => {
  /** @type {<T>(list: T[]) => T[]} */
  const inOrder = (list) => (direction > 0 ? list : list.toReversed());
  const [all, focused] = [inOrder(visibleCards()), cursor()];
  const start = all.find((card) => card.node.contains(focused)) ?? currentCard();
  for (const card of all.slice(all.indexOf(start)).filter((card) => !card.isClosed)) {
    await card.ready();
    const lines = inOrder(card.view.lines());
    const from = card !== start ? 0 : focused ? lines.indexOf(focused) + 1 : Math.max(0, lines.indexOf(topLine(card)));
    const found = lines.slice(from).find((line) => line.matches(selector));
    if (!found) continue;
    found.focus({ preventScroll: true });
    return found.scrollIntoView({ block: selector === ".hunk" ? "center" : "nearest" });
  }
};

/** @param {number} direction */
function moveFile(direction) {
  const all = visibleCards();
  revealFile(all[all.indexOf(currentCard()) + direction]);
}

/** @param {number} direction */
function moveStep(direction) {
  const last = state.info?.step_count ?? 0;
  const step = state.steps ? state.steps[direction > 0 ? 1 : 0] + direction : direction > 0 ? 1 : last;
  if (step >= 1 && step <= last) go([step, step]);
}

/**
 * Presses the first such control in the cursor's line or, failing that, in its hunk.
 * @param {string} selector
 */
function pressNearCursor(selector) {
  const hunk = cursor()?.rows.find(Boolean).hunk;
  const others = hunk ? visibleCards().flatMap(({ view }) => view.rows.filter((row) => row.hunk === hunk)) : [];
  const controls = [cursor(), ...others.map((row) => row.node)].map((line) => line?.querySelector(selector));
  /** @type {HTMLElement} */ (controls.find(Boolean))?.click();
}

const hasSteps = () => state.session !== ALL;

/** Each row says what its keys do, and when. @type {[string, Record<string, () => unknown>, (() => boolean)?][]} */
const KEYS = [
  ["Next, previous hunk", { j: () => moveCursor(".hunk", 1), k: () => moveCursor(".hunk", -1) }],
  ["Next, previous line", { J: () => moveCursor(".line", 1), K: () => moveCursor(".line", -1) }],
  ["Next, previous file", { n: () => moveFile(1), p: () => moveFile(-1) }],
  [
    `Next, previous step${isExport ? "" : " (Shift and Enter or a click on one gives a range)"}`,
    { "]": () => moveStep(1), "[": () => moveStep(-1) },
    hasSteps,
  ],
  ["The net change", { a: () => state.info && go(null) }],
  ["The step that wrote the line", { b: () => pressNearCursor(".author a") }],
  ["Comment on the line", { c: () => cursor()?.comment?.() }, canComment],
  ["Revert the hunk", { x: () => cursor()?.revert?.() }, () => !isExport && state.info?.state === "open"],
  ["Redo", { r: () => redo() }, canEdit],
  ["Tick the hunk to land", { y: () => pressNearCursor("input.pick") }, canSquash],
  ["Mark the file viewed", { v: () => currentCard()?.toggleViewed() }],
  ["Squash", { m: () => squash() }, canSquash],
  ["Filter files", { "/": () => focusFilter() }],
  ["Unified or split", { s: () => setLayout(!isSplit()) }],
  ["Timeline", { t: () => toggleTimeline() }],
  ["Light or dark", { d: () => toggleTheme() }],
  ["These keys", { "?": () => showKeys() }],
];
/** Holding one of the others down must not act again and again. */
const REPEATING = "jkJKnp[]";

const usableKeys = () => KEYS.filter(([, , isUsable]) => !isUsable || isUsable());

function focusFilter() {
  if (!byId("filter").checkVisibility() && state.info) toggleSidebar();
  byId("filter").focus();
}

export function showKeys() {
  const rows = usableKeys().map(([what, keys]) => [
    el(
      "dt",
      Object.keys(keys).map((key) => el("kbd", key)),
    ),
    el("dd", what),
  ]);
  dialog("Keys", el("dl", rows));
}

/** The box that was typed in last, until the reader goes elsewhere. @type {HTMLElement} */
let typedIn = null;

/** @param {Event} event */
export function noteFocus({ target }) {
  typedIn = target instanceof HTMLTextAreaElement && !target.closest("dialog") ? target : null;
}

/** @param {KeyboardEvent} event */
export function onKey(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  // The agent may take the file away under a comment, and the rest of a sentence must not run as commands.
  if (typedIn && target !== typedIn) return event.key === "Escape" ? byId("main").focus() : typedIn.focus();
  if (target === byId("filter") && ["Enter", "Escape"].includes(event.key)) return byId("main").focus();
  if (event.repeat && ["Enter", " "].includes(event.key) && target.closest("button")) return event.preventDefault();
  const isTyping =
    target.closest("textarea, select, input:not([type=checkbox])") || document.querySelector("dialog[open]");
  const isChord = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  const key = (cursor() && { ArrowDown: "J", ArrowUp: "K" }[event.key]) || event.key;
  const action = !isTyping && !isChord && usableKeys().find(([, keys]) => Object.hasOwn(keys, key))?.[1][key];
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || REPEATING.includes(key)) action();
}

/**
 * After the first click of two, something else may have slid under the pointer.
 * @param {MouseEvent} event
 */
export function ignoreSecondClick(event) {
  const control = /** @type {HTMLElement} */ (event.target).closest("button, label, input[type=checkbox]");
  if (event.detail < 2 || !control || control.closest(".gap")) return;
  event.preventDefault();
  event.stopPropagation();
}
