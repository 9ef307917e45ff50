// The squash dialog. It lands the change that it shows, or nothing.
import { conflictBox } from "./conflicts.js";
import { button, checkbox, count, dialog, el, explanation, fill, legible, sentence, submits, toast } from "./dom.js";
import { picks, setPicks } from "./picks.js";
import { plannedChanges } from "./plans.js";
import { act, ask, post } from "./source.js";
import { ALL, changed, memory, state } from "./state.js";

const PROGRESS_MILLISECONDS = 250;

/** @param {Plan} plan */
function describeLanding({ result, shown }) {
  /** @type {(what: string, paths: string[], look?: string) => Child} */
  const listed = (what, paths, look = "hint") =>
    paths.length > 0 && el(`p.${look}`, `${what}: ${paths.map(legible).join(", ")}`);
  const open = state.comments.filter((comment) => !comment.done).length;
  const cautions = [...(result.warnings ?? []), open > 0 && `${count(open, "comment")} still open.`];
  return [
    shown.files.length > 0 &&
      el("p", `${count(shown.files.length, "file")} will land on `, el("code", result.branch), " as one commit."),
    plannedChanges(shown),
    listed("Private, so left out", result.private_left_out),
    listed("Other people's changes are left out of", result.outside_left_out),
    listed("Someone has thrown away lines of the session's in", result.discarded),
    listed("Unsure changes are left out of", result.unsure, "caution"),
    listed("The session has removed someone's uncommitted lines from", result.overwritten, "caution"),
    listed("These open sessions do not land with it", result.other_sessions, "caution"),
    cautions.map((text) => text && el("p.caution", sentence(text))),
  ];
}

/** @type {(output: string) => HTMLElement} */
const printed = (output) => el("pre.output", { tabIndex: 0 }, output.replace(/\p{Cc}\[[\d;]*[A-Za-z]/gu, ""));

class LandingDialog {
  session = state.session;
  /** @type {Record<string, Side>} */
  resolutions = {};
  /** What was planned last, while it can be landed. @type {{action: object, token: string}} */
  planned = null;
  /** The name of the squash that is under way. @type {string} */
  job = null;
  plans = 0;

  message = this.field("textarea", `message ${this.session}`, {
    rows: 3,
    ariaLabel: "Commit message",
    placeholder: "Commit message. Left empty, it lists the files.",
  });
  check = this.field("input.wide", "check", { placeholder: "A command that must pass on what would land" });
  branch = el("input", { placeholder: state.info.branch ?? "branch", oninput: () => this.plan() });
  whole = checkbox(false, () => this.plan());
  skip = checkbox(false, () => this.plan());
  progress = el("div.progress", { role: "status" });
  shown = el("div.plan", el("p.hint", "Checking…"));
  land = button("primary", "Squash", () => this.run(), { disabled: true });
  form = el(
    "fieldset",
    this.message,
    el(
      "div.options",
      el("label", "Into", this.branch),
      el("label", this.whole, "Include others' changes to these files"),
      el("label", this.skip, "Skip the commit hooks"),
    ),
    el("label", "Check", this.check),
  );

  open() {
    const [ticked, name] = [Object.keys(picks()).length, this.session === ALL ? "all open sessions" : this.session];
    const title = `Squash ${ticked ? "what is ticked in " : ""}${name}`;
    this.wasPart = ticked > 0;
    this.node = dialog(title, [this.form, this.progress, this.shown], [this.land]);
    const cancel = () => {
      if (!this.job) return;
      toast("Cancelling. Nothing will land; a hook or check that is running is left to end.");
      post("/job", { job: this.job, cancel: true }).catch(console.warn);
    };
    this.node.addEventListener("close", () => {
      cancel();
      removeEventListener("pagehide", cancel);
    });
    addEventListener("pagehide", cancel);
    this.plan();
  }

  /**
   * Its text outlives the dialog.
   * @type {(selector: string, name: string, more: Props) => HTMLInputElement}
   */
  field(selector, name, more) {
    return el(selector, {
      value: memory.get(name) ?? "",
      oninput: ({ target }) => memory.set(name, target.value),
      onkeydown: (event) => submits(event) && this.land.click(),
      ...more,
    });
  }

  async plan() {
    const [number, { session, resolutions }] = [++this.plans, this];
    this.land.disabled = true;
    try {
      // Without the ticks, it would be about everything.
      if (this.wasPart && !Object.keys(picks()).length) {
        throw { message: "the ticked changes are no longer there", hint: "Close this, and tick what is to land." };
      }
      const action = {
        act: "squash",
        branch: this.branch.value.trim() || null,
        until: session === ALL ? null : (await ask("pulse", { session })).info.step_count,
        include_outside: this.whole.checked,
        no_verify: this.skip.checked,
        picks: Object.values(picks()),
      };
      /** @type {Plan} */
      const plan = await act(action, { session, resolutions, plan: true });
      if (number !== this.plans) return;
      this.planned = { action, token: plan.token };
      const paths = plan.flags.map(({ path, rule }) => `${legible(path)} (${rule})`).join(", ");
      const approve = checkbox(false, (checked) => (this.land.disabled = !checked));
      const approval = paths && [
        el("p.caution", `These need your approval: ${paths}`),
        el("label", approve, "Approve the sensitive changes"),
      ];
      fill(this.shown, approval, describeLanding(plan));
      this.land.disabled = Boolean(paths) || !plan.shown.files.length;
    } catch (error) {
      if (number === this.plans) this.explain(error);
    }
  }

  /** @param {Problem} error */
  explain(error) {
    /** @param {Record<string, Side>} resolutions */
    const planWith = (resolutions) => Object.assign(this, { resolutions }).plan();
    const boxes = (error.conflicts ?? []).map((conflict) =>
      conflictBox(conflict, "land", (side) => planWith({ ...this.resolutions, [conflict.id]: side })),
    );
    fill(this.shown, explanation(error), boxes.length ? boxes : button("", "Look again", () => planWith({})));
    changed();
  }

  /** @param {string} job */
  async showProgress(job) {
    const { output } = await post("/job", { job }).catch(() => ({ output: "" }));
    if (this.job !== job) return;
    fill(this.progress, el("p", "Landing. The hooks and the check are running…"), output && printed(output));
    this.progress.lastChild.scrollTop = this.progress.lastChild.scrollHeight;
    setTimeout(() => this.showProgress(job), PROGRESS_MILLISECONDS);
  }

  async run() {
    const [job, { session, resolutions }, { action, token }] = [String(Math.random()), this, this.planned];
    const words = { message: this.message.value.trim() || null, check: this.check.value.trim() || null };
    [this.job, this.land.disabled, this.form.disabled] = [job, true, true];
    this.showProgress(job);
    const ending = await act({ ...action, ...words }, { session, resolutions, token, job }).catch((error) => ({
      error,
    }));
    [this.job, this.form.disabled] = [null, false];
    const { output } = await post("/job", { job }).catch(() => ({ output: "" }));
    if (ending.error) this.failed(ending.error, output);
    else this.landed(ending, output);
    changed();
  }

  /** @type {(error: Problem, output: string) => void} */
  failed(error, output) {
    const [message] = error.message.split(":\n");
    const stale = {
      message: "the changes are no longer those that were shown",
      hint: "Nothing has landed. Look at them again.",
    };
    const report = [
      explanation(error.code === "stale" ? stale : output ? { ...error, message } : error),
      output && printed(output),
    ];
    if (!this.node.open) {
      const said = error.code === "busy" ? "Cancelled." : `${sentence(message)}.`;
      return toast(
        `${said} Nothing has landed.`,
        output && button("", "Show the output", () => dialog("Output", printed(output))),
      );
    }
    fill(this.progress, report);
    this.message.focus();
    this.plan();
  }

  /** @type {(landed: {commit: string, branch: string, changed_by_hooks: string[], warnings?: string[]}, output: string) => void} */
  landed({ commit, branch, changed_by_hooks, warnings = [] }, output) {
    const isLate = !this.node.open;
    this.node.close();
    memory.set(`message ${this.session}`, "");
    if (state.session === this.session) setPicks({});
    const said = [
      isLate && "It was too late to cancel.",
      commit ? `Squashed onto ${branch} as ${commit.slice(0, 10)}.` : "Nothing was left to land.",
      changed_by_hooks.length > 0 && `The hooks changed ${changed_by_hooks.map(legible).join(", ")}.`,
      ...warnings.map(sentence),
    ];
    toast(
      said.filter(Boolean).join(" "),
      output && button("", "Show the output", () => dialog("Output", printed(output))),
    );
  }
}

export const squash = () => new LandingDialog().open();
