// Where the reader is, which stays put while the page changes around it.
import { byId } from "./dom.js";
import { cardAt, visibleCards } from "./files.js";
import { markOf } from "./lines.js";

/** A file's header covers this much of what is at the top. */
const HEADER_PIXELS = 36;

/** @type {(node: Element) => number} */
const offsetOf = (node) => node.getBoundingClientRect().top - byId("main").getBoundingClientRect().top;

/** @type {(node: Element) => boolean} */
const isScrolledPast = (node) => offsetOf(node) + node.getBoundingClientRect().height <= HEADER_PIXELS;

/** @type {(node: Element) => boolean} */
const isOnScreen = (node) =>
  offsetOf(node) + node.getBoundingClientRect().height > 8 && offsetOf(node) < byId("main").clientHeight;

/** @type {<T>(items: ArrayLike<T>, isBefore: (item: T) => boolean) => T} */
const firstAfter = (items, isBefore) => {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isBefore(items[middle])) low = middle + 1;
    else high = middle;
  }
  return items[low];
};

export const topCard = () =>
  firstAfter(visibleCards(), ({ node }) => offsetOf(node) < -1 && isScrolledPast(node)) ?? visibleCards().at(-1);

/** @type {(card: import("./card.js").Card) => Line} */
export const topLine = (card) => firstAfter(card.isClosed ? [] : card.view.lines(), isScrolledPast);

/** The focused line, unless the reader has scrolled away from it. */
export function cursor() {
  const line = /** @type {Line} */ (document.activeElement.closest("#cards .line"));
  return line && isOnScreen(line) ? line : null;
}

/** The file that keys act on. */
export function currentCard() {
  const focused = visibleCards().find((card) => card.node.contains(document.activeElement));
  return focused && isOnScreen(document.activeElement) && !byId("main").dataset.wheeled ? focused : topCard();
}

/** @returns {Anchor} */
export function reading() {
  const [all, focused] = [visibleCards(), cursor()];
  let card = focused ? all.find((card) => card.node.contains(focused)) : topCard();
  if (!card || (!focused && !byId("main").scrollTop)) return null;
  // What is coming into view from above may still grow.
  if (!card.body.firstChild && !card.isClosed && offsetOf(card.node) < -1) card = all[all.indexOf(card) + 1] ?? card;
  const line = focused ?? (offsetOf(card.node) < -1 && topLine(card));
  const mark = line ? markOf(card.view.rows, line.rows.findLast(Boolean)) : null;
  return { key: card.file.key, mark, offset: offsetOf(line || card.node), isFocused: Boolean(focused) };
}

/** @param {Anchor} anchor */
export function returnTo({ key, mark, offset, isFocused }) {
  const card = cardAt(key);
  if (!card) return;
  const node = (mark && !card.isClosed && card.view.reveal(mark)) || card.node;
  const distance = offsetOf(node) - offset;
  if (Math.abs(distance) >= 1) byId("main").scrollTop += distance;
  if (isFocused && document.activeElement.matches("body, main")) node.focus({ preventScroll: true });
}

let isHolding = false;

/** @param {() => void} change */
export function holding(change) {
  if (isHolding) return change();
  const anchor = reading();
  isHolding = true;
  try {
    change();
  } finally {
    isHolding = false;
  }
  if (anchor) returnTo(anchor);
}
