// A conflict: its sides, and a button for each choice.
import { button, el, excerpt, legible } from "./dom.js";

/** What each side is called, and then each choice. */
const WORDS = {
  back: ["Taking it back gives", "On disk now", "Take it back", "Keep what is on disk"],
  land: ["The session's", "Someone else's", "Land the session's", "Land theirs"],
};

/** @type {(conflict: Conflict, purpose: "back" | "land", choose: (side: Side) => unknown) => HTMLElement} */
export const conflictBox = ({ path, line, session, other }, purpose, choose) => {
  const words = WORDS[purpose];
  /** @type {(name: string, text: string) => HTMLElement} */
  const side = (name, text) =>
    el("div", el("b", name), text ? excerpt(text) : el("p.hint", text === null ? "Not shown" : "Nothing"));
  return el(
    "div.conflict",
    el("p", "Conflict at ", el("code", `${legible(path)}:${line}`)),
    el("div.sides", side(words[0], session), side(words[1], other)),
    el(
      "div.choices",
      button("", words[2], () => choose("session")),
      button("", words[3], () => choose("other")),
      session && other && button("", "Keep both", () => choose("both")),
    ),
  );
};
