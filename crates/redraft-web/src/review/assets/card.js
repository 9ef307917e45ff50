// One file's card. It asks for its lines when it comes near the screen.
import { claim, refused, revertFile } from "./actions.js";
import { DiffView } from "./diff.js";
import { badge, button, checkbox, count, el, explanation, fill, legible, refill, tally } from "./dom.js";
import { choiceOf, followPickedHunks, hasPickedHunks, pickBox, pickName } from "./picks.js";
import { holding } from "./place.js";
import { ask, canEdit, canSquash, isExport, markViewed } from "./source.js";
import { ALL, changed, link, state } from "./state.js";
import { filterTimeline } from "./timeline.js";
import { drawTree } from "./tree.js";

const LINE_PIXELS = 20;
const FOLDED = {
  private: "This file is private. Its content is not shown, and never lands.",
  binary: "This is a binary file.",
  huge: "This file is too big to show.",
  large: "This change is large.",
};

/** @param {Summary} file */
function withoutLines({ directory, kind, encodings, modes }) {
  if (directory) return "An empty directory.";
  if (encodings) return `The encoding changed from ${encodings.join(" to ")}. The text is the same.`;
  if (kind === "moved") return "Its content is the same.";
  return kind !== "modified"
    ? "An empty file."
    : modes[0] !== modes[1]
      ? "Only its mode changed."
      : "Only its permissions changed.";
}

/** @type {(view: DiffView, file: Summary, content: Content, more?: {opened?: Mark[][], offer?: Child}) => HTMLElement[]} */
export const describeContent = (view, file, content, { opened, offer } = {}) => {
  const { blocks, folded, sizes, images } = content;
  const figures = images?.map((src, side) => {
    const name = side ? "After" : "Before";
    const image = el("img", { src, alt: `${legible(file.path)}, ${name.toLowerCase()}` });
    return src && el("figure", el("figcaption", `${name} · ${count(sizes[side], "byte")}`), image);
  });
  const pictures = figures ? [el("div.images", figures)] : [];
  if (blocks?.some((block) => block.added)) {
    view.load(file, content, opened);
    return [...pictures, view.node];
  }
  const size = sizes.some(Boolean) && el("span", `${sizes[0].toLocaleString("en")} → ${count(sizes[1], "byte")}`);
  return figures && !offer ? pictures : [el("div.folded", FOLDED[folded] ?? withoutLines(file), size, offer)];
};

export class Card {
  view = new DiffView();
  /** @type {HTMLElement} */
  head = el("header");
  /** @type {HTMLElement} */
  body = el("div.body");
  /** @type {HTMLElement} */
  node = el("section.card", { card: this, tabIndex: -1 }, this.head, this.body);
  /** Its row in the tree. @type {HTMLElement} */
  leaf = null;
  /** @type {Summary} */
  file = null;
  /** @type {Promise<void>} */
  loading = null;
  isNear = false;
  drawnFor = "";

  /** @param {Folds} folds How the reader left it. */
  constructor({ isClosed, isUnfolded, opened } = {}) {
    this.isClosed = isClosed;
    this.isUnfolded = isUnfolded;
    this.opened = opened;
  }

  /** @returns {Folds} */
  get folds() {
    return { isClosed: this.isClosed, isUnfolded: this.isUnfolded, opened: this.opened ?? this.view.opened };
  }

  /** @param {Summary} file */
  update(file) {
    const [old, marked] = [this.file, state.marks.viewed[file.key]];
    this.file = file;
    const isNew = file.fingerprint !== old?.fingerprint || file.written !== old.written || file.session !== old.session;
    // What a person has made of the session's lines is not in the fingerprint.
    if (isNew || file.entangled) this.loading = null;
    if (isNew) {
      if (marked && !this.isViewed) this.isClosed = file.generated;
      this.isClosed ??= this.isViewed || file.generated;
      // Holds about the room that the lines will take, so that far cards stay far.
      if (!this.body.firstChild)
        this.body.style.height = `${Math.min(file.added + file.removed + 8, 60) * LINE_PIXELS}px`;
    }
    const setting = JSON.stringify([file, state.info.state]);
    if (setting !== this.drawnFor) this.drawHead();
    this.drawnFor = setting;
    if (!isNew) this.view.freshen();
    this.approach(this.isNear);
  }

  get version() {
    return this.file.fingerprint + (this.file.written ?? "");
  }

  /** A file that changes again is no longer viewed. */
  get isViewed() {
    return state.marks.viewed[this.file.key] === this.version;
  }

  toggleViewed() {
    markViewed(this.file.key, this.isViewed ? null : this.version).catch(refused);
    this.close(this.isViewed);
    drawTree();
  }

  /** @param {boolean} isClosed */
  close(isClosed) {
    this.isClosed = isClosed;
    this.drawHead();
    if (!this.head.contains(document.activeElement)) this.node.focus({ preventScroll: true });
    if (isClosed) this.node.scrollIntoView({ block: "nearest" });
    this.approach(this.isNear);
  }

  badges() {
    const { file } = this;
    const [oldMode, newMode] = file.modes;
    return [
      file.from
        ? badge("", `moved from ${legible(file.from)}`)
        : file.kind !== "modified" && badge(file.kind === "created" ? "good" : "bad", file.kind),
      newMode && newMode !== (oldMode ?? "file") && badge("warn", oldMode ? `${oldMode} → ${newMode}` : newMode),
      file.encodings && badge("warn", file.encodings.join(" → ")),
      file.generated && badge("", "generated"),
      file.private && badge("warn", `private: ${file.private}`),
      file.entangled &&
        badge("bad", "since altered", "Someone has altered these lines, which show as the session wrote them."),
      file.isUnsure &&
        badge("outside", "unsure", "It may be the agent's or a person's. It is neither landed nor undone."),
      file.is_new && badge("info", "new", "It has changed since you last looked."),
      file.owners?.map((name) => el("a.badge", { href: link(null, name) }, name)),
    ];
  }

  drawHead() {
    const { file } = this;
    const [name, cut] = [legible(file.path), legible(file.path).lastIndexOf("/") + 1];
    const fold = { ariaLabel: "Show or hide the file", ariaExpanded: String(!this.isClosed) };
    const canLand = canSquash() && !file.steps && !file.private && !file.directory;
    this.body.hidden = this.isClosed;
    this.node.ariaLabel = file.isUnsure ? `${name}, unsure in step ${file.steps[0]}` : name;
    refill(
      this.head,
      button("quiet.fold", "", () => this.close(!this.isClosed), fold),
      el("h3", el("span.hint", name.slice(0, cut)), name.slice(cut)),
      tally(file),
      this.badges(),
      el("span.spacer"),
      file.isUnsure && [
        button("", "It is the agent's", () => claim(this.file, true)),
        button("", "It is not the agent's", () => claim(this.file, false)),
      ],
      button("quiet", "History", () => filterTimeline(file.path), { title: "The steps that changed this file" }),
      canEdit(file.session) && !file.steps && button("quiet", "Revert file", () => revertFile(this.file)),
      canLand &&
        el(
          "label",
          pickBox(pickName(file), "Land this file", () => choiceOf(this.file)),
          "Land",
        ),
      el(
        "label",
        checkbox(this.isViewed, () => this.toggleViewed()),
        "Viewed",
      ),
    );
  }

  /** @param {boolean} isNear */
  approach(isNear) {
    this.isNear = isNear;
    if ((isNear && !this.isClosed) || (!this.file.steps && hasPickedHunks(this.file))) this.ready();
  }

  /** @returns {Promise<void>} */
  ready() {
    return (this.loading ??= this.load(this.file));
  }

  /** @param {Summary} file */
  async load(file) {
    const { session, steps, path } = file;
    const isCurrent = () => file.fingerprint === this.file.fingerprint && this.node.isConnected;
    try {
      /** @type {Content} */
      const content = await ask("file", { session, steps, path, unfold: this.isUnfolded });
      if (!isCurrent()) return;
      if (content.fingerprint !== file.fingerprint) changed();
      this.show({ ...file, fingerprint: content.fingerprint }, content);
    } catch (error) {
      this.loading = null;
      if (error.code === "stale") return void changed();
      this.body.style.height = "";
      return fill(
        this.body,
        el(
          "div.folded",
          explanation(error),
          button("", "Try again", () => this.ready()),
        ),
      );
    }
    if (steps || session === ALL || !file.added || !this.view.node.isConnected) return;
    // The lines are worth reading without their steps, so they neither wait for them nor fail with them.
    ask("blame", { session, path }).then((blame) => {
      if (isCurrent()) Object.assign(this.view, { blame: blame.steps }).drawBlame();
    }, console.warn);
  }

  /** @type {(file: Summary, content: Content) => void} */
  show(file, content) {
    const unfold = () => Object.assign(this, { isUnfolded: true, loading: null }).ready();
    const offer = content.folded === "large" && !isExport && button("", "Show it", unfold);
    holding(() => {
      const parts = describeContent(this.view, file, content, { opened: this.opened, offer });
      // Putting the same node in again would take the focus from it.
      if (parts.length > 1 || this.body.firstChild !== parts[0]) fill(this.body, parts);
      [this.body.style.height, this.opened] = ["", undefined];
    });
    if (!file.steps) followPickedHunks(file, this.view.node.isConnected ? this.view.rows : []);
  }
}
