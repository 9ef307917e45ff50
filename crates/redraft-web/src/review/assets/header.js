// The bar at the top, and the offer to follow a later session.
import { redo } from "./actions.js";
import { isSplit } from "./diff.js";
import { badge, button, byId, count, el, legible, refill } from "./dom.js";
import { redrawComments } from "./files.js";
import { showKeys } from "./keys.js";
import { squash } from "./landing.js";
import { picks, setPicks } from "./picks.js";
import { canEdit, canSquash, isExport } from "./source.js";
import { ALL, go, preferences, state } from "./state.js";
import { isTimelineOpen, showTimeline } from "./timeline.js";
import { toggleSidebar } from "./tree.js";

export function applyTheme() {
  document.documentElement.style.colorScheme = preferences.get("theme") ?? "";
}

export function toggleTheme() {
  const theme = preferences.get("theme") ?? (matchMedia("(prefers-color-scheme: dark)").matches && "dark");
  preferences.set("theme", theme === "dark" ? "light" : "dark");
  applyTheme();
}

/** @param {boolean} split */
export function setLayout(split) {
  preferences.set("layout", split ? "split" : "unified");
  redrawComments();
  drawHeader();
}

export const toggleTimeline = () => showTimeline(!isTimelineOpen());

function sessionPicker() {
  /** @type {(value: string, label: string) => HTMLElement} */
  const option = (value, label) => el("option", { value, selected: value === state.session }, label);
  const offersAll = state.session === ALL || state.sessions.filter((info) => info.state === "open").length > 1;
  return el(
    "select",
    { id: "sessions", ariaLabel: "Session", onchange: ({ target }) => go(null, target.value) },
    !state.info && el("option", { selected: true, disabled: true }, "Choose a session"),
    offersAll && option(ALL, "All open sessions"),
    state.sessions
      .toReversed()
      .map((it) =>
        option(it.name, `${it.name} · ${count(it.step_count, "step")}${it.state === "open" ? "" : ` · ${it.state}`}`),
      ),
  );
}

export function drawHeader() {
  const [{ info }, ticked] = [state, canSquash() ? Object.keys(picks()).length : 0];
  /** @type {(label: string, split: boolean) => HTMLElement} */
  const layout = (label, split) =>
    button("", label, () => setLayout(split), { id: label, ariaPressed: String(isSplit() === split) });
  const ariaExpanded = String(byId("sidebar").matches(".open"));
  document.title = [state.session, state.project, "Redraft"].filter(Boolean).join(" · ");
  refill(
    byId("header"),
    el("h1", "Redraft", el("span.hint", legible(state.project))),
    isExport ? el("b", state.session) : state.sessions.length > 0 && sessionPicker(),
    info && (isExport ? badge("plain", "read-only") : badge(info.state === "open" ? "good" : "plain", info.state)),
    el("span.spacer"),
    info && [
      el("span.segments", layout("Unified", false), layout("Split", true)),
      button("quiet", "Files", toggleSidebar, { id: "show-files", ariaExpanded }),
      button("quiet", "Timeline", toggleTimeline, { id: "show-timeline", title: "Show or hide the timeline (t)" }),
    ],
    button("quiet", "◐", toggleTheme, { id: "theme", ariaLabel: "Switch theme", title: "Light or dark (d)" }),
    button("quiet", "?", showKeys, { id: "keys", ariaLabel: "Keys", title: "Keys (?)" }),
    canEdit() && button("", "Redo", redo, { id: "redo", title: "Bring back what was last taken back (r)" }),
    ticked > 0 && button("", "Untick all", () => setPicks({}), { id: "untick" }),
    canSquash() && button("primary", ticked ? `Squash ${ticked} ticked…` : "Squash…", squash, { id: "squash" }),
  );
}

/** @param {Info} latest The session that wrote last. */
export function drawOffer(latest) {
  const { info } = state;
  const isLater = latest?.state === "open" && info?.started <= latest.started && info.name !== latest.name;
  const name = isLater && (info.state !== "open" || info.started < latest.started) ? latest.name : "";
  if (byId("offer").dataset.name === name) return;
  byId("offer").dataset.name = name;
  byId("offer").hidden = !name;
  refill(byId("offer"), name && [`The work goes on in ${name}.`, button("", "Follow it", () => go(null, name))]);
}
