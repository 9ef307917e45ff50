// Reads the view that the URL names, and follows the session.
import { drawComments } from "./comments.js";
import { byId, fill, notice, sentence } from "./dom.js";
import { drawFiles, redrawComments, rememberView } from "./files.js";
import { applyTheme, drawHeader, drawOffer } from "./header.js";
import { ignoreSecondClick, noteFocus, onKey } from "./keys.js";
import { act, ask, isExport } from "./source.js";
import { ALL, fragment, identity, link, memory, state, stepsInUrl } from "./state.js";
import { drawSummary } from "./summary.js";
import { isTimelineOpen, loadTimeline } from "./timeline.js";
import { drawTree, markLeaf } from "./tree.js";

const POLL_MILLISECONDS = 1000;

/** The view and pulse that were last drawn, and the changes with them. */
let [lastSeen, lastChanges] = ["", ""];

/**
 * The session to show. It is written into this entry of the history, so that only the reader changes it.
 * @type {(sessions: Info[], latest: string) => string}
 */
const chooseSession = (sessions, latest) => {
  const named = fragment().get("session") ?? state.session ?? latest ?? sessions.at(-1)?.name;
  const alike = sessions.filter((info) => identity(info) === history.state?.identity);
  const info = alike.find(({ name }) => name === named) ?? alike[0] ?? sessions.find(({ name }) => name === named);
  const isPinned = info?.name === fragment().get("session") && alike.length > 0;
  if (info && !isPinned && !isExport)
    history.replaceState({ identity: identity(info) }, "", link(stepsInUrl(), info.name));
  return info?.name ?? named;
};

/**
 * The last step that the reviewer saw on an earlier visit. A reload is the same visit.
 * @type {(info: Info, marks: Marks) => number}
 */
const lastLooked = (info, marks) => {
  if (!info || info.name === ALL || isExport) return Infinity;
  const [key, step] = [`since ${identity(info)}`, info.step_count];
  if (memory.get(key) === null) memory.set(key, marks.looked ?? step);
  if (marks.looked !== step) act({ act: "looked", step }, { session: info.name }).catch(console.warn);
  return memory.get(key);
};

/** @type {(changes: Changes) => Summary[]} */
const filesOf = ({ files, unsure = [] }) => {
  const { session, steps } = state;
  return [
    ...unsure.map((file) => ({ ...file, isUnsure: true, key: `unsure ${file.session} ${file.steps} ${file.path}` })),
    ...files.map((file) => ({ session, steps, ...file, key: `${steps ?? "net"} ${file.path}` })),
  ];
};

/**
 * Reads the changes if the session has moved on, or if `always`: a change on disk alone is no step.
 * @param {boolean} always
 */
async function read(always) {
  /** @type {{project: string, sessions: Info[], latest: string}} */
  const { project, sessions, latest } = await ask("sessions");
  const [session, steps] = [chooseSession(sessions, latest), stepsInUrl()];
  const isListed = (session === ALL && !isExport) || sessions.some(({ name }) => name === session);
  /** @type {{info: Info, comments: Remark[], refusals: Refusal[], marks?: Marks}} */
  const { marks = { viewed: {} }, ...pulse } = isListed
    ? await ask("pulse", { session })
    : { info: null, comments: [], refusals: [] };
  const [view, since] = [`${identity(pulse.info)} ${steps}`, lastLooked(pulse.info, marks)];
  const seen = JSON.stringify([view, since, pulse]);
  const isNews = always || seen !== lastSeen;
  // The old view stays whole, with its own actions, until the new one can take its place.
  /** @type {Changes} */
  const changes = isNews && isListed && (await ask("changes", { session, steps, since }).catch((error) => ({ error })));
  const isSame = session === state.session && identity(pulse.info) === identity(state.info);
  const headerChanged =
    !isSame || JSON.stringify(sessions) !== JSON.stringify(state.sessions) || !byId("header").firstChild;
  Object.assign(state, { project, sessions, session, since }, pulse, !isSame && { marks });
  if (headerChanged) drawHeader();
  drawOffer(sessions.find(({ name }) => name === latest));
  const isAltered = changes && changes.files?.some((file) => file.entangled);
  if (!isNews || (seen === lastSeen && JSON.stringify(changes) === lastChanges && !isAltered)) return;
  state.steps = steps;
  byId("sidebar").hidden = !isListed;
  byId("timeline").hidden = !isListed || !isTimelineOpen();
  if (isListed && !changes.error) {
    state.files = filesOf(changes);
    await drawFiles(view, () => drawSummary(changes));
  } else {
    const missing = session ? `There is no session called ${session}` : "No session yet";
    const { message, hint } = changes.error ?? {
      message: missing,
      hint: "The first edit starts one, and it will show here.",
    };
    state.files = [];
    await drawFiles(null, () => fill(byId("summary"), notice(sentence(message), hint)));
  }
  [lastSeen, lastChanges] = [changes.error ? "" : seen, JSON.stringify(changes)];
  drawComments();
  await loadTimeline();
}

let lastRead = Promise.resolve();

/** Reads happen one after another, so that an old answer cannot replace a newer one. */
function refresh(always = true) {
  /** @param {Problem} [error] */
  const report = (error) => {
    if (error instanceof Error) reportError(error);
    byId("banner").hidden = !error;
    if (error) fill(byId("banner"), `${sentence(error.message)}. ${error.hint ?? ""}`);
  };
  return (lastRead = lastRead.then(() => read(always)).then(() => report(), report));
}

async function follow() {
  if (!document.hidden || !lastSeen) await refresh(false);
  setTimeout(follow, POLL_MILLISECONDS);
}

applyTheme();
byId("main").focus();
byId("filter").addEventListener("input", drawTree);
byId("main").addEventListener("scroll", markLeaf);
// Once the reader scrolls by hand, keys are for the file in view and not for the one that has the focus.
byId("main").addEventListener("wheel", () => (byId("main").dataset.wheeled = "yes"), { passive: true });
byId("main").addEventListener("focusin", () => delete byId("main").dataset.wheeled);
for (const name of ["focusin", "pointerdown"]) document.addEventListener(name, noteFocus);
document.addEventListener("keydown", onKey);
document.addEventListener("click", ignoreSecondClick, true);
for (const name of ["hashchange", "sessionchange"]) addEventListener(name, () => refresh());
addEventListener("pickschange", drawHeader);
addEventListener("pagehide", rememberView);
addEventListener("resize", redrawComments);
// A person may have saved in an editor meanwhile. The wait lets the click that brought the focus land first.
addEventListener("focus", () => isExport || setTimeout(refresh, 300));
if (isExport) refresh();
else follow();
