// The list of files.
import { button, byId, el, isNarrow, legible, notice, refill, tally } from "./dom.js";
import { allCards, revealFile, visibleCards } from "./files.js";
import { topCard } from "./place.js";

/** @typedef {import("./card.js").Card} Card */

const closedFolders = new Set();

/** On a narrow screen the list is shown on request. */
export function toggleSidebar() {
  const isOpen = byId("sidebar").classList.toggle("open");
  byId("show-files").ariaExpanded = String(isOpen);
}

export const hideSidebarIfNarrow = () => isNarrow() && byId("sidebar").matches(".open") && toggleSidebar();

/** Marks the file that is being read. */
export function markLeaf() {
  const [old, leaf] = [byId("tree").querySelector("[aria-current]"), topCard()?.leaf];
  if (old === leaf) return;
  if (old) old.ariaCurrent = null;
  if (leaf) leaf.ariaCurrent = "true";
  if (old) leaf?.scrollIntoView({ block: "nearest" });
}

export function drawTree() {
  const [all, wanted] = [allCards(), /** @type {HTMLInputElement} */ (byId("filter")).value.toLowerCase()];
  for (const { node, file } of all) node.hidden = !`${file.path} ${file.from ?? ""}`.toLowerCase().includes(wanted);
  const [shown, viewed] = [visibleCards(), all.filter((card) => card.isViewed).length];
  refill(
    byId("tree"),
    all.length > 0 && el("h2", `Files · ${viewed} of ${all.length} viewed`),
    branch(shown, 0),
    all.length > 0 && !shown.length && notice("No file matches"),
  );
  markLeaf();
}

/** @type {(card: Card, depth: number) => HTMLElement} */
const leafOf = (card, depth) => {
  const { path, kind, isUnsure, is_new } = card.file;
  const sort = isUnsure ? "unsure" : kind;
  const label = [
    el(`span.kind.${sort}`, { title: sort }),
    el("span.name", legible(path.slice(depth))),
    tally(card.file),
  ];
  const look = `leaf.${card.isViewed ? "done" : ""}.${is_new ? "fresh" : ""}`;
  return (card.leaf = button(look, label, () => revealFile(card), { title: legible(path) }));
};

/**
 * The cards whose paths are the same up to `depth`. Folders that hold only a folder share a row.
 * @type {(members: Card[], depth: number) => HTMLElement[]}
 */
const branch = (members, depth) => {
  /** @type {(card: Card, from: number) => string} */
  const folderAt = ({ file: { path } }, from) => path.slice(from, Math.max(from, path.indexOf("/", from) + 1));
  return [...Map.groupBy(members, (card) => folderAt(card, depth) || card)].map(([folder, inside]) => {
    const [card] = inside;
    if (folder === card) return leafOf(card, depth);
    let end = depth;
    while (folderAt(card, end) && inside.every((other) => folderAt(other, end) === folderAt(card, end))) {
      end += folderAt(card, end).length;
    }
    const key = card.file.path.slice(0, end);
    const summary = el("summary", legible(key.slice(depth, -1) || "/"));
    return el(
      "details",
      { open: !closedFolders.has(key), ontoggle: ({ target }) => closedFolders[target.open ? "delete" : "add"](key) },
      summary,
      branch(inside, end),
    );
  });
};
