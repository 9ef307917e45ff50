// The cards of the view, and how the reader left each view.
import { Card } from "./card.js";
import { commentId, drawComments } from "./comments.js";
import { byId } from "./dom.js";
import { followPickedFiles } from "./picks.js";
import { holding, reading, returnTo } from "./place.js";
import { memory, state } from "./state.js";
import { drawTree, hideSidebarIfNarrow } from "./tree.js";

/** @type {Map<string, Card>} */
let cards = new Map();
/** Names the view that they belong to. @type {string} */
let cardsView = null;

const nearScreen = new IntersectionObserver(
  (entries) => entries.forEach(({ target, isIntersecting }) => Reflect.get(target, "card").approach(isIntersecting)),
  { root: byId("main"), rootMargin: "400px" },
);

export const allCards = () => [...cards.values()];

export const visibleCards = () => allCards().filter((card) => !card.node.hidden);

/** @type {(key: string) => Card} */
export const cardAt = (key) => cards.get(key);

export function rememberView() {
  const folds = allCards().map((card) => [card.file.key, card.folds]);
  if (cardsView) memory.set(`view ${cardsView}`, { anchor: reading(), folds });
}

/**
 * Keeps the cards that are still wanted, so that a live update moves nothing that is being read.
 * @type {(view: string, drawAbove: () => void) => Promise<void>}
 */
export const drawFiles = async (view, drawAbove) => {
  if (view === cardsView) return holding(() => arrange(cards, new Map(), drawAbove));
  const hadFocus = byId("main").contains(document.activeElement) && !document.activeElement.matches("textarea");
  rememberView();
  cardsView = view;
  const { anchor, folds = [] } = memory.get(`view ${view}`) ?? {};
  arrange(new Map(), new Map(folds), drawAbove);
  byId("main").scrollTop = 0;
  if (hadFocus) byId("main").focus();
  const card = cardAt(anchor?.key);
  card?.node.scrollIntoView();
  if (card && !card.isClosed) await card.ready();
  if (card) returnTo(anchor);
};

/** @type {(kept: Map<string, Card>, folds: Map<string, Folds>, drawAbove: () => void) => void} */
const arrange = (kept, folds, drawAbove) => {
  const old = cards;
  drawAbove();
  cards = new Map(state.files.map(({ key }) => [key, kept.get(key) ?? new Card(folds.get(key))]));
  for (const [key, card] of old) {
    if (cards.get(key) === card) continue;
    nearScreen.unobserve(card.node);
    card.node.remove();
  }
  if (!state.steps && cardsView) followPickedFiles(state.files);
  /** @type {HTMLElement} */
  let next = null;
  for (const file of state.files.toReversed()) {
    const card = cards.get(file.key);
    if (!card.node.isConnected) nearScreen.observe(byId("cards").insertBefore(card.node, next));
    card.update(file);
    next = card.node;
  }
  drawTree();
};

export function redrawComments() {
  holding(() => allCards().forEach(({ view }) => view.freshen()));
  drawComments();
}

/** @param {Card} card */
export async function revealFile(card) {
  if (!card) return;
  hideSidebarIfNarrow();
  card.close(false);
  card.node.scrollIntoView();
  await card.ready();
  card.node.scrollIntoView();
}

/**
 * Gives whether it is beside its lines in this view.
 * @param {Remark} comment
 */
export async function revealComment(comment) {
  const card = visibleCards().find(({ file }) => [file.path, file.from].includes(comment.path) && !file.isUnsure);
  if (card && (!state.steps || state.steps.every((step) => step === comment.step))) await revealFile(card);
  const box = byId(commentId(comment));
  if (!byId("cards").contains(box)) return false;
  box.scrollIntoView({ block: "center" });
  return true;
}
