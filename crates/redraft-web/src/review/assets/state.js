// What the page shows. The view is kept in the URL's fragment, so that Back and reloading work.

/** Stands for all of the work tree's open sessions. */
export const ALL = "*";

export const state = {
  project: "",
  sessions: /** @type {Info[]} */ ([]),
  session: /** @type {string} */ (null),
  info: /** @type {Info} */ (null),
  comments: /** @type {Remark[]} */ ([]),
  refusals: /** @type {Refusal[]} */ ([]),
  marks: /** @type {Marks} */ ({ viewed: {} }),
  /** Later steps are new to the reviewer. */
  since: Infinity,
  steps: /** @type {Steps} */ (null),
  files: /** @type {Summary[]} */ ([]),
};

/**
 * A closed session gives its name up, so the name alone does not tell which one is meant.
 * @type {(info: Info) => string}
 */
export const identity = (info) => `${info?.name.replace(/\.\d+$/, "")} ${info?.started} ${info?.base}`;

export const fragment = () => new URLSearchParams(location.hash.slice(1));

/** @returns {Steps} */
export function stepsInUrl() {
  const [, first, last = first] = /^(\d{1,15})(?:-(\d{1,15}))?$/.exec(fragment().get("steps") ?? "") ?? [];
  return first ? [Math.min(+first, +last), Math.max(+first, +last)] : null;
}

/** @type {(steps: Steps, session?: string) => string} */
export const link = (steps, session = state.session) => {
  const view = fragment();
  view.set("session", session);
  view.delete("steps");
  if (steps) view.set("steps", [...new Set(steps)].join("-"));
  return `#${view}`;
};

/** @type {(steps: Steps, session?: string) => void} */
export const go = (steps, session) => void (location.hash = link(steps, session));

/** Asks for everything to be read again. */
export const changed = () => dispatchEvent(new Event("sessionchange"));

/**
 * Storage is denied to a sandboxed page, as a CI artefact often is. Values then last until it is closed.
 * @param {() => Storage} storage
 */
function shelf(storage) {
  const known = new Map();
  return {
    /** @type {(name: string) => any} */
    get(name) {
      try {
        return known.has(name) ? known.get(name) : JSON.parse(storage().getItem(`redraft.${name}`));
      } catch {
        return null;
      }
    },
    /** @type {(name: string, value: unknown) => void} */
    set(name, value) {
      known.set(name, value);
      try {
        storage().setItem(`redraft.${name}`, JSON.stringify(value));
      } catch {
        // `known` has it.
      }
    },
  };
}

export const preferences = shelf(() => localStorage);

/** What outlives a reload of this tab: places, drafts and ticks. */
export const memory = shelf(() => sessionStorage);
