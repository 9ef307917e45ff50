// The hunks, files and turns that are ticked to land.
import { checkbox, toast } from "./dom.js";
import { identity, memory, state } from "./state.js";

/** @type {() => Record<string, Choice>} */
export const picks = () => memory.get(`picks ${identity(state.info)}`) ?? {};

/** @param {Record<string, Choice>} chosen */
export function setPicks(chosen) {
  memory.set(`picks ${identity(state.info)}`, chosen);
  const boxes = /** @type {NodeListOf<HTMLInputElement & {pick: string}>} */ (document.querySelectorAll("input.pick"));
  for (const box of boxes) box.checked = box.pick in chosen;
  dispatchEvent(new Event("pickschange"));
}

/** @type {(pick: string, label: string, choice: () => Choice, more?: Props) => HTMLInputElement} */
export const pickBox = (pick, label, choice, more) => {
  /** @param {boolean} checked */
  const change = (checked) => {
    const { [pick]: _, ...others } = picks();
    setPicks(checked ? { ...others, [pick]: choice() } : others);
  };
  return checkbox(pick in picks(), change, { className: "pick", pick, ariaLabel: label, title: label, ...more });
};

/** @type {(file: Summary, hunk?: Hunk) => string} */
export const pickName = ({ path }, hunk) => JSON.stringify([path, hunk?.id]);

/** @type {(file: Summary, hunk?: Hunk) => Choice} */
export const choiceOf = ({ path, fingerprint }, hunk) => ({ path, seen: fingerprint, lines: hunk?.lines });

/** @type {(file: Summary) => boolean} */
export const hasPickedHunks = ({ path }) =>
  Object.values(picks()).some((choice) => "path" in choice && choice.path === path && choice.lines);

/**
 * Keeps the ticks that `renew` gives a choice for.
 * @param {(name: string, choice: Extract<Choice, {path: string}>) => Choice} renew
 */
function renewPicks(renew) {
  const old = Object.entries(picks());
  const kept = old.map(([name, it]) => [name, "path" in it ? renew(name, it) : it]).filter(([, choice]) => choice);
  if (JSON.stringify(kept) !== JSON.stringify(old)) setPicks(Object.fromEntries(kept));
  if (kept.length < old.length && !document.querySelector("#toast button"))
    toast("Something that you ticked has changed, so it is no longer ticked.");
}

/** @param {Summary[]} files */
export function followPickedFiles(files) {
  renewPicks((_, choice) => {
    const file = files.find(({ path, isUnsure }) => path === choice.path && !isUnsure);
    return file && (choice.lines || choice.seen === file.fingerprint) ? choice : null;
  });
}

/**
 * A tick stays with its hunk while that moves, and goes if it changes.
 * @type {(file: Summary, rows: Row[]) => void}
 */
export const followPickedHunks = (file, rows) => {
  const hunks = new Map([...new Set(rows.map((row) => row.hunk))].map((hunk) => [pickName(file, hunk), hunk]));
  renewPicks((name, choice) =>
    choice.path === file.path && choice.lines ? hunks.has(name) && choiceOf(file, hunks.get(name)) : choice,
  );
};
