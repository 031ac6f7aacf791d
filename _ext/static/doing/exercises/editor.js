// One editor: its code, its buttons, and what they do. _ext/editors.py writes its description.

import { element } from "../dom.js";
import { Stopped, Unavailable, abandon, call, isReady, stop } from "../python.js";
import { codeBox } from "./code-box.js";
import { definedIn, used } from "./names.js";
import { Result } from "./result.js";
import * as work from "./work.js";

const button = (label, onclick, style = "") =>
  element("button", { type: "button", className: `doing-button ${style}`, onclick }, _(label));
const list = (sentence, steps) => _(sentence).replace("{}", steps.map((s) => s.name).join(", "));
const alike = (first, second) => first.replace(/\s/g, "") === second?.replace(/\s/g, "");

let running = null; // Python does one thing at a time: this request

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
      code: this.savedCode,
      label: this.name,
      onChange: () => this.box.code === this.savedCode || this.save(),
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
    this.backButton = button("Back to my code", () => this.goBack());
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
    return { earlier: [], ...work.load(this.label) };
  }

  get savedCode() {
    return this.record.code ?? this.starter;
  }

  // "done", "ours", or undefined.
  get state() {
    if (this.box.code === this.record.passed) return "done";
    if (alike(this.box.code, this.ours)) return "ours";
  }

  // The reader's versions that a button has replaced, the latest last.
  get earlier() {
    return this.record.earlier.filter((code) => code !== this.box.code);
  }

  // The code in the box, in a list, unless it is blank or ours.
  get own() {
    const { code } = this.box;
    return ["", this.starter, this.ours].some((other) => alike(code, other)) ? [] : [code];
  }

  refresh() {
    if (this.box.code !== this.savedCode) this.box.code = this.savedCode;
    this.backButton.hidden = !this.earlier.length;
    this.result.dom.classList.toggle("outdated", this.ranCode !== this.box.code);
  }

  replace(code, earlier = [...this.earlier, ...this.own]) {
    if (running?.editor === this) abandon();
    this.save({ earlier });
    this.result.clear();
    this.box.code = code;
  }

  // Pressed again and again, the button goes round all the versions.
  goBack() {
    const earlier = [...this.own, ...this.earlier];
    this.replace(earlier.pop(), earlier);
    this.save();
    if (!earlier.length) this.box.focus(); // the button is about to go
  }

  save(changes = {}) {
    const { code } = this.box;
    const isBlank = code === this.starter; // not stored, so that a corrected starter can arrive
    const record = { ...this.record, code: isBlank ? null : code, place: this.place, ...changes };
    const isWork = !isBlank || record.earlier.length || record.ran;
    record.program = isWork ? this.program(record.earlier) : null;
    if (!work.save(this.label, record)) {
      this.result.say(_("This browser does not save your work. Download it before you leave."));
    }
    this.onChange();
  }

  // This editor's part of the downloaded file.
  program(earlier) {
    const { code } = this.box;
    const checked = this.check ? `${code}\n\n\n${this.check}(${this.function})` : code;
    const others = earlier.filter((version) => version !== code);
    return [
      `# %% ${this.name} (${this.label})${this.state === "ours" ? ", the book's solution" : ""}`,
      ...this.fromChapter(checked),
      `\n${checked}`,
      ...others.map((version) => `\n# An earlier version:\n${version.replace(/^/gm, "# ")}`),
    ].join("\n");
  }

  fromChapter(code) {
    return used(this.chapter, code).map((name) => this.chapter[name]);
  }

  // The earlier steps whose functions the code calls, or whose helpers if they are finished.
  stepsFor(code) {
    const offers = (step) => [step.function, ...(step.state ? definedIn(step.box.code) : [])];
    const sources = this.steps.flatMap((step) => offers(step).map((name) => [name, step.box.code]));
    const names = used(Object.fromEntries(sources), code);
    return this.steps.filter((step) => offers(step).some((name) => names.includes(name)));
  }

  async run(checking) {
    const { code } = this.box;
    if (running?.editor === this && running.code === code && running.checking === checking) return;
    if (running) abandon();
    this.ranCode = code;
    this.result.clear();
    this.box.markError(0);
    this.onChange();
    const request = (running = { editor: this, code, checking });
    this.stopButton.ariaDisabled = "false";
    try {
      await this.ask(code, checking);
    } catch (error) {
      const hasSuccessor = running !== request && running?.editor === this;
      if (!hasSuccessor) this.explain(error);
    }
    if (running === request) running = null;
    this.stopButton.ariaDisabled = String(running?.editor !== this);
  }

  async ask(code, checking) {
    const steps = this.stepsFor(code);
    const unfinished = steps.filter((step) => !step.state);
    if (unfinished.length) {
      return this.result.say(list("First pass the check, or take ours, in: {}", unfinished));
    }
    const sources = steps.map((step) => step.box.code);
    const keywords = {
      code,
      name: this.name,
      chapter: this.fromChapter([this.check ?? "", ...sources, code].join("\n")),
      steps: Object.fromEntries(steps.map((step) => [step.name, step.box.code])),
      ...(checking && { check: this.check, function: this.function }),
    };
    this.howToRun.hidden = true;
    if (!isReady()) this.result.say(_("Loading Python. The first time, this downloads 19 MB."));
    const report = await call("svmlib.book.browser.run", keywords, {
      started: () => this.result.say(_("Running…")),
      printed: (text) => this.result.print(text),
    });
    this.show(report, steps);
    if (!this.check) this.save({ ran: true });
    if (!checking || alike(code, this.ours)) return;
    if (report.status === "correct") this.save({ passed: code });
    else if (code === this.record.passed) this.save({ passed: null });
  }

  show(report, steps) {
    const { error } = report;
    this.cell.hidden = true;
    this.result.show(report, this.name);
    if (error?.no_module || this.elsewhere.includes(error?.no_name)) {
      this.result.add(_("This page has NumPy and svmlib.plain, but not the chapter’s variables."));
    }
    const ours = steps.filter((step) => step.state === "ours");
    if (ours.length) this.result.add(list("This used our code for: {}", ours));
    const line = error?.lines.findLast(({ name }) => name === this.name);
    if (line && this.ranCode === this.box.code) this.box.markError(line.number);
  }

  explain(error) {
    if (error instanceof Stopped) {
      this.result.say(_("Stopped."));
    } else if (error instanceof Unavailable) {
      this.result.say(_("Python could not be downloaded. Check your connection, and try again."));
      this.howToRun.hidden = false;
    } else {
      stop();
      this.result.say(_("Python crashed. Your code is saved, and you can run it again."));
      this.result.add(error.message.trim().split("\n").at(-1));
    }
  }
}
