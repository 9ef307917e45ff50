// Builds elements. A string only ever becomes a text node.

/** @type {(id: string) => HTMLElement} */
export const byId = (id) => document.getElementById(id);

/**
 * `el("button.quiet", {onclick}, "Text")`. Children that are false or missing are left out.
 * @type {(selector: string, first?: Props | Child, ...rest: Child[]) => any}
 */
export const el = (selector, first, ...rest) => {
  const [tag, ...classes] = selector.split(".");
  const [node, hasProps] = [document.createElement(tag), first?.constructor === Object];
  node.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(hasProps ? first : {})) {
    // As a property, a handler that happened to return false would cancel its event.
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else Reflect.set(node, name, value);
  }
  node.append(...present([!hasProps && first, rest]));
  return node;
};

/** @type {(children: unknown[]) => any[]} */
const present = (children) => children.flat(20).filter((child) => child || child === 0);

/** @type {(node: HTMLElement, ...children: Child[]) => void} */
export const fill = (node, ...children) => {
  const fragment = document.createDocumentFragment();
  for (const child of present(children)) fragment.append(child);
  node.replaceChildren(fragment);
};

/**
 * Like `fill`, and the control that had the focus gives it to the one that takes its place.
 * @type {typeof fill}
 */
export const refill = (node, ...children) => {
  /** @type {() => HTMLElement[]} */
  const controls = () => Array.from(node.querySelectorAll("a, button, input, select, summary"));
  const old = /** @type {HTMLElement} */ (document.activeElement);
  const at = controls().indexOf(old);
  fill(node, children);
  if (at >= 0) (byId(old.id) ?? controls()[at] ?? byId("main")).focus({ preventScroll: true });
};

/** @type {(look: string, label: Child, onclick: () => unknown, more?: Props) => HTMLButtonElement} */
export const button = (look, label, onclick, more) =>
  el(`button.${look}`, { type: "button", onclick: () => onclick(), ...more }, label);

/** @type {(checked: boolean, change: (checked: boolean) => unknown, more?: Props) => HTMLInputElement} */
export const checkbox = (checked, change, more) =>
  el("input", { type: "checkbox", checked, onchange: ({ target }) => change(target.checked), ...more });

/** @type {(tone: string, label: string, title?: string) => HTMLElement} */
export const badge = (tone, label, title = "") => el(`span.badge.${tone}`, { title }, label);

/** @type {(number: number, noun: string) => string} */
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/**
 * A message as a sentence. One that starts with a path keeps its case.
 * @type {(text: string) => string}
 */
export const sentence = (text) =>
  text.replace(/^(the|there|other|session|step|no|those|that|in|some) /, (it) => it[0].toUpperCase() + it.slice(1));

/** Characters that would hide or reorder text, and those that stand for a byte that is not UTF-8. */
export const UNSEEN = /((?!\t)[\p{Cc}\u061c\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff\u{10ff80}-\u{10ffff}])/gu;

/** @type {(letter: string) => string} */
export const codePoint = (letter) => {
  const digits = letter.codePointAt(0).toString(16).toUpperCase();
  return letter.length > 1 ? `0x${digits.slice(-2)}` : `U+${digits.padStart(4, "0")}`;
};

/** @type {(name: string) => string} */
export const legible = (name) => name.replace(UNSEEN, (letter) => `⟨${codePoint(letter)}⟩`);

/** @type {(text: string) => HTMLElement} */
export const excerpt = (text) =>
  el(
    "pre",
    { tabIndex: 0 },
    text
      .replace(/\r?\n$/, "")
      .split(/\r?\n/)
      .map(legible)
      .join("\n"),
  );

/** @param {number} seconds */
export function clock(seconds) {
  const date = new Date(seconds * 1000);
  /** @type {Intl.DateTimeFormatOptions} */
  const day = date.toDateString() === new Date().toDateString() ? {} : { month: "short", day: "numeric" };
  const text = date.toLocaleString([], { ...day, hour: "2-digit", minute: "2-digit" });
  return el("time", { title: date.toLocaleString() }, text);
}

/** @type {(title: string, text?: Child) => HTMLElement} */
export const notice = (title, text) => el("div.notice", el("h2", title), text && el("p", text));

/** @type {(counts: {added: number, removed: number}) => HTMLElement} */
export const tally = ({ added, removed }) =>
  el("span.tally", added > 0 && el("span.plus", `+${added}`), removed > 0 && el("span.minus", `−${removed}`));

/**
 * The hint for an approval tells an agent to ask the user, who here has a control for it.
 * @type {(problem: Problem) => HTMLElement}
 */
export const explanation = ({ code, message, hint }) =>
  el("div.problem", el("p", sentence(message)), code !== "approval_required" && el("p.hint", hint));

/**
 * Opens a modal dialog in place of any other.
 * @type {(title: string, body: Child, buttons?: Child[]) => HTMLDialogElement}
 */
export const dialog = (title, body, buttons = []) => {
  closeDialog();
  const onclose = () => {
    node.remove();
    if (document.activeElement === document.body) byId("main").focus({ preventScroll: true });
  };
  const node = el("dialog", { ariaLabel: title, onclose }, el("h2", title), body);
  node.append(el("footer", button("", buttons.some(Boolean) ? "Cancel" : "Close", closeDialog), buttons));
  document.body.append(node);
  node.showModal();
  return node;
};

export const closeDialog = () => document.querySelectorAll("dialog").forEach((node) => node.close());

let toastTimer = 0;

/** @param {Child[]} content */
export function toast(...content) {
  clearTimeout(toastTimer);
  fill(byId("toast"), content);
  toastTimer = setTimeout(() => fill(byId("toast")), 10000);
}

/**
 * Ctrl+Enter, or Cmd+Enter.
 * @type {(event: KeyboardEvent) => boolean}
 */
export const submits = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey);

export const isNarrow = () => innerWidth <= 820;
