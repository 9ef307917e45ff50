// Shows what a dialog is about to do.
import { describeContent } from "./card.js";
import { DiffView } from "./diff.js";
import { el, legible, tally } from "./dom.js";

/** A longer list starts folded. */
const OPEN_LINES = 300;

/** @param {Changes} shown */
export function plannedChanges({ files, lines }) {
  const open = files.reduce((sum, file) => sum + file.added + file.removed + 8, 0) <= OPEN_LINES;
  const items = files.map((file, index) => {
    const name = [file.from, file.path].filter(Boolean).map(legible).join(" → ");
    const head = el("summary", el(`span.kind.${file.kind}`, { title: file.kind }), el("span.name", name), tally(file));
    const draw = () =>
      node.children.length > 1 || node.append(...describeContent(new DiffView(true), file, lines[index]));
    /** @type {HTMLDetailsElement} */
    const node = el("details", { open, ontoggle: draw }, head);
    if (open) draw();
    return node;
  });
  return files.length > 0 && el("div.planned", items);
}
