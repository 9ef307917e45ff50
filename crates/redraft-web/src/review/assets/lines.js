// Turns a file's blocks into rows, and a row into coloured text.
import { UNSEEN, codePoint, el } from "./dom.js";
import { tokenizer } from "./syntax.js";

const CONTEXT = 3;
/** Changes with no more than this many lines between them are one hunk. */
const HUNK_GAP = 1;

/**
 * Where a line of the new side is on disk. For one that someone has altered, that is where their text starts.
 * @type {(line: number, ranges: number[][]) => {disk: number, isAltered: boolean}}
 */
const onDisk = (line, ranges) => {
  const [, end = 0, diskStart = 0, diskEnd = 0] = ranges.findLast(([start]) => start < line) ?? [];
  return { disk: line <= end ? diskStart + 1 : line - end + diskEnd, isAltered: line <= end };
};

/** @type {(path: string, content: Content) => Row[]} */
export const rowsOf = (path, { blocks, altered }) => {
  const [rows, tokenize, ranges] = [/** @type {Row[]} */ ([]), tokenizer(path), altered?.ranges ?? []];
  let [oldLine, newLine, carry, hunkEnd] = [1, 1, {}, -Infinity];
  /** @type {Hunk[]} */
  const hunks = [];
  /** @type {(kind: string, line: string, side: Carry, more?: Partial<Row>) => void} */
  const push = (kind, line, side, more) => {
    const text = line.replace(/\r?\n$/, "");
    const place = { base: oldLine, ...(kind !== "removed" && onDisk(newLine, ranges)) };
    const numbers = { old: kind === "added" ? 0 : oldLine++, new: kind === "removed" ? 0 : newLine++ };
    rows.push({
      kind,
      text,
      ending: line.slice(text.length),
      tokens: tokenize(text, side),
      ...place,
      ...numbers,
      ...more,
    });
  };
  for (const { same, skip, removed, added, marks, moved, reformatted } of blocks) {
    if (same) {
      for (const line of same) push("same", line, carry);
    } else if (skip) {
      rows.push({ kind: "skip", skip });
      [oldLine, newLine, carry] = [oldLine + skip, newLine + skip, {}];
    } else {
      // A deletion is named by the line before it.
      const first = onDisk(added.length ? newLine : Math.max(1, newLine - 1), ranges).disk;
      if (newLine - hunkEnd > HUNK_GAP) hunks.push({ id: "", lines: [first, first], start: rows.length });
      const hunk = hunks.at(-1);
      const endings = new Set([...removed, ...added].map((line) => /\r?\n$/.exec(line)?.[0]).filter(Boolean));
      /** @type {(side: number, index: number) => Partial<Row>} */
      const about = (side, index) => ({
        hunk,
        mixedEndings: endings.size > 1,
        marks: marks?.[side][index],
        dimmed: reformatted ? "reformatted" : moved[side][index] ? "moved" : "",
      });
      const oldCarry = { ...carry };
      hunk.id += JSON.stringify([oldLine, removed, added]);
      removed.forEach((line, index) => push("removed", line, oldCarry, about(0, index)));
      added.forEach((line, index) => push("added", line, carry, about(1, index)));
      hunk.lines[1] = Math.max(first, onDisk(newLine - 1, ranges).disk);
      hunkEnd = newLine;
    }
  }
  rows.forEach((row, index) => row.hunk && showAround(rows, index));
  return rows;
};

/** @type {(rows: Row[], index: number) => void} */
export const showAround = (rows, index) => {
  for (const row of rows.slice(Math.max(0, index - CONTEXT), index + CONTEXT + 1)) row.shown = row.kind !== "skip";
};

/** @param {string} text */
function spelledOut(text) {
  return text.split(UNSEEN).map((part, index) => (index % 2 ? el("span.unseen", codePoint(part)) : part));
}

/** @param {Row} row */
export function colouredText({ text, tokens, marks = [], hunk, ending, mixedEndings }) {
  const edges = [0, text.length, ...[...tokens, ...marks].flatMap(([start, end]) => [start, end])];
  const cuts = [...new Set(edges)].sort((a, b) => a - b);
  const pieces = cuts.slice(1).map((end, index) => {
    const start = cuts[index];
    /** @type {(range: Token | Lines) => boolean} */
    const covers = (range) => range[0] <= start && start < range[1];
    const [kind, marked, piece] = [tokens.find(covers)?.[2], marks.some(covers), spelledOut(text.slice(start, end))];
    return kind || marked ? el(`${marked ? "mark" : "span"}.${kind ? `is-${kind}` : ""}`, piece) : piece;
  });
  const note = !ending ? "no newline" : mixedEndings && ending === "\r\n" && "CRLF";
  return [pieces, hunk && note && el("span.unseen", note)];
}

/** @type {(rows: Row[], row: Row) => Mark} */
export const markOf = (rows, row) => {
  const at = rows.indexOf(row);
  return { kind: row.kind, texts: [0, -1, 1].map((by) => rows[at + by]?.text), base: row.base, new: row.new };
};

/**
 * The row that a mark stands for: one that reads the same if there is any, and the nearest.
 * @type {(rows: Row[], mark: Mark) => Row}
 */
export const rowAt = (rows, mark) => {
  let [best, least] = [/** @type {Row} */ (null), Infinity];
  rows.forEach((row, at) => {
    const isAlike = row.text === mark.texts[0];
    const neighbours = [-1, 1].filter((by, index) => isAlike && rows[at + by]?.text === mark.texts[index + 1]).length;
    const likeness = 6 * Number(isAlike) + 3 * Number(row.kind === mark.kind) + neighbours;
    const isNear = !isAlike && row.base === mark.base;
    const shared = isNear ? Array.from(mark.texts[0].slice(0, 50)).findIndex((it, at) => it !== row.text[at]) : 0;
    const distance =
      Math.abs(row.base - mark.base) * 1e6 - shared * 1e4 + Math.abs(row.new - mark.new) - likeness * 1e13;
    if (distance < least) [best, least] = [row, distance];
  });
  return best;
};
