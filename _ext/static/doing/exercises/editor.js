// One editor: its code, its buttons, and what they do. _ext/editors.py writes its description.

import { element } from "../dom.js";
import { Stopped, Unavailable, call, isReady, stop } from "../python.js";
import { codeBox } from "./code-box.js";
import { Result } from "./result.js";
import * as work from "./work.js";

// The names of `definitions` that the code uses, directly or through each other, in their order.
function used(definitions, code) {
  const found = new Set();
  const search = (text) => {
    const withoutDocstrings = text.replace(/^ *"""[^]*?"""/gm, "");
    for (const name of withoutDocstrings.match(/\w+/g) ?? []) {
      if (!Object.hasOwn(definitions, name) || found.has(name)) continue;
      found.add(name);
      search(definitions[name]);
    }
  };
  search(code);
  return Object.keys(definitions).filter((name) => found.has(name));
}

const button = (label, onclick, style = "") =>
  element("button", { type: "button", className: `doing-button ${style}`, onclick }, _(label));

let running = null; // Python does one thing at a time: this editor's request

export class Editor {
  result = new Result();

  // `steps` are the editors of the lab's earlier steps. `onChange` follows each change of the work.
  constructor(mark, steps, onChange) {
    Object.assign(this, JSON.parse(mark.dataset.editor), { steps, onChange });
    this.cell = mark.nextElementSibling;
    this.howToRun = this.cell.nextElementSibling;
    this.title = document.querySelector(`[id="${this.label}"] > .admonition-title`);
    this.name = this.title?.querySelector(".caption-number").textContent.trim() ?? _("Your code");
    this.box = codeBox({
      code: this.record.code,
      label: this.name,
      onChange: () => this.box.code === this.record.code || this.save(),
      onSubmit: () => this.run(Boolean(this.check)),
    });
    mark.append(this.box.dom, this.buttons(), this.result.dom);
    this.howToRun.hidden = true;
    this.cell.classList.add("has-editor");
    this.cell.hidden = Boolean(this.check); // a runnable cell keeps our output until it is run
  }

  buttons() {
    this.stopButton = button("Stop", () => running?.editor === this && stop());
    this.stopButton.ariaDisabled = "true"; // a disabled button would drop the keyboard's focus
    this.backButton = button("Back to my code", () => this.replace(this.record.before));
    const all = [
      button("Run", () => this.run(false), this.check ? "" : "primary"),
      this.check && button("Check", () => this.run(true), "primary"),
      this.stopButton,
      button("Reset", () => this.replace(this.starter)),
      this.ours && button("Take ours", () => this.replace(this.ours)),
      this.backButton,
      button("Download my work", work.download, "download"),
    ];
    const keys = _("Shift+Enter is {}. Esc and then Tab leaves the editor.");
    const hint = element(
      "p",
      { className: "hint" },
      `${_("NumPy is imported as np.")} `,
      element("span", {}, keys.replace("{}", _(this.check ? "Check" : "Run"))),
    );
    return element("div", { className: "buttons" }, ...all.filter(Boolean), hint);
  }

  get record() {
    return work.load(this.label) ?? { code: this.starter };
  }

  get isOwn() {
    return ![this.starter, this.ours].includes(this.box.code);
  }

  // "done", "ours", or undefined.
  get state() {
    if (this.box.code === this.ours) return "ours";
    if (this.box.code === this.record.passed) return "done";
  }

  refresh() {
    if (this.box.code !== this.record.code) this.box.code = this.record.code;
    this.backButton.hidden = this.isOwn || !this.record.before;
  }

  replace(code) {
    if (running?.editor === this) stop();
    if (this.isOwn) this.save({ before: this.box.code });
    if (document.activeElement === this.backButton) this.backButton.previousSibling.focus();
    this.result.clear();
    this.box.code = code;
  }

  save(changes = {}) {
    const code = this.box.code;
    const own = [code, ...(this.check ? [`${this.check}(${this.function})`] : [])].join("\n\n\n");
    const needed = used(this.chapter, own).map((name) => this.chapter[name]);
    const title = `# %% ${this.name} (${this.label})${code === this.ours ? ", the book's" : ""}`;
    const program = [title, ...needed, "", own].join("\n");
    const isBlank = this.check && code === this.starter;
    const record = { code, program: isBlank ? null : program, place: this.place };
    if (!work.save(this.label, { ...this.record, ...record, ...changes })) {
      this.result.say(_("This browser does not save your work. Download it before you leave."));
    }
    this.onChange();
  }

  async run(checking) {
    const code = this.box.code;
    if (running?.editor === this && running.code === code && running.checking === checking) return;
    if (running) stop();
    this.save();
    this.result.clear();
    this.box.markError(0);

    const stepCode = Object.fromEntries(this.steps.map((step) => [step.function, step.box.code]));
    const names = used({ ...this.chapter, ...stepCode }, code);
    const needed = this.steps.filter((step) => names.includes(step.function));
    const unfinished = needed.filter((step) => !step.state);
    if (unfinished.length) {
      return this.result.say(list("First pass the check, or take ours, in: {}", unfinished));
    }

    const request = (running = { editor: this, code, checking });
    this.stopButton.ariaDisabled = "false";
    try {
      const report = await this.ask(code, checking);
      this.cell.hidden = true;
      this.result.show(report, this.name);
      const ours = needed.filter((step) => step.state === "ours");
      if (ours.length) this.result.add(list("This used our code for: {}", ours));
      const line = report.error?.lines.findLast((line) => line.name === this.name);
      if (line && code === this.box.code) this.box.markError(line.number);
      if (report.status === "correct") this.save({ passed: code });
    } catch (error) {
      if (running === request || running?.editor !== this) this.explain(error);
    }
    if (running === request) running = null;
    this.stopButton.ariaDisabled = String(running?.editor !== this);
  }

  ask(code, checking) {
    const steps = this.steps.filter((step) => step.state);
    const everything = [code, this.check, ...steps.map((step) => step.box.code)].join("\n");
    const keywords = {
      code,
      name: this.name,
      chapter: used(this.chapter, everything).map((name) => this.chapter[name]),
      steps: Object.fromEntries(steps.map((step) => [step.name, step.box.code])),
      ...(checking && { check: this.check, function: this.function }),
    };
    this.howToRun.hidden = true;
    if (!isReady()) this.result.say(_("Loading Python. The first time, this downloads 19 MB."));
    return call("svmlib.book.browser.run", keywords, {
      started: () => this.result.say(_("Running…")),
      printed: (text) => this.result.print(text),
    });
  }

  explain(error) {
    if (error instanceof Stopped) {
      this.result.say(_("Stopped."));
    } else if (error instanceof Unavailable) {
      this.result.say(_("Python could not be downloaded. Check your connection, and try again."));
      this.howToRun.hidden = false;
    } else {
      this.result.say(_("Python crashed. Your code is saved, and you can run it again."));
      this.result.add(error.message.trim().split("\n").at(-1));
    }
  }
}

function list(sentence, steps) {
  return _(sentence).replace("{}", steps.map((step) => step.name).join(", "));
}
