// Where answers come from: the server, or an export's embedded data.
import { byId } from "./dom.js";
import { ALL, fragment, preferences, state } from "./state.js";

/** @type {{project: string, pulse: {info: Info}, steps: Step[], prompts: object, views: Record<string, Changes>, blame: any}} */
const embedded = byId("answers") && JSON.parse(byId("answers").textContent);

export const isExport = Boolean(embedded);

export const canEdit = (session = state.session) => !isExport && state.info?.state === "open" && session !== ALL;

export const canSquash = () => !isExport && ["open", "fetched"].includes(state.info?.state);

export const canComment = () => !isExport && Boolean(state.info);

/** @type {(route: string, request: object) => Promise<any>} */
export const post = async (route, request) => {
  const headers = { Authorization: `Bearer ${encodeURIComponent(fragment().get("token"))}` };
  let answer;
  try {
    const options = { method: "POST", headers, body: JSON.stringify(request), keepalive: route === "/job" };
    answer = await (await fetch(route, options)).json();
  } catch {
    throw { message: "the server does not answer", hint: "If it was stopped, run `redraft review` and open its URL." };
  }
  if (answer.error) throw answer.error;
  return answer;
};

/** @param {Steps} steps */
function viewOf(steps) {
  const view = (!steps || steps[0] === steps[1]) && embedded.views[steps?.[0] ?? "net"];
  if (!view) throw { message: "those steps are not in this file", hint: "Choose one step from the timeline." };
  return view;
}

/** @type {Record<string, (details: {steps?: Steps, path?: string, before?: number}) => unknown>} */
const lookUp = {
  sessions: () => ({ project: embedded.project, sessions: [embedded.pulse.info], latest: embedded.pulse.info.name }),
  pulse: () => ({ ...embedded.pulse, marks: preferences.get("marks") ?? { viewed: {} } }),
  changes({ steps }) {
    const step = embedded.steps.find((step) => step.step === steps?.[0]);
    return { ...viewOf(steps), step, prompt: new Map(Object.entries(embedded.prompts)).get(step?.turn) };
  },
  file: ({ steps, path }) => viewOf(steps).lines[viewOf(steps).files.findIndex((file) => file.path === path)],
  blame: ({ path }) => ({ steps: embedded.blame[path] ?? {} }),
  timeline({ before, path }) {
    const earlier = embedded.steps.filter((step) => step.step < (before ?? Infinity));
    const steps = earlier.filter((step) => !path || step.changes.some((change) => change.path === path));
    return { steps: steps.slice(0, 100), more: steps.length > 100, prompts: embedded.prompts };
  },
};

/** @type {(question: string, details?: object) => Promise<any>} */
export const ask = async (question, details = {}) =>
  isExport ? lookUp[question](details) : post("/ask", { ask: question, session: state.session, ...details });

/** @type {(action: object, options?: object) => Promise<any>} */
export const act = (action, options) => post("/act", { session: state.session, action, ...options });

/** @type {(key: string, version: string | null) => Promise<unknown>} */
export const markViewed = async (key, version) => {
  state.marks.viewed[key] = version;
  return isExport ? preferences.set("marks", state.marks) : act({ act: "viewed", key, version });
};
