// Gives the page its editors, and shows which of its exercises are done.

import { element } from "../dom.js";
import { Editor } from "./editor.js";
import { onChangeElsewhere } from "./work.js";

const editors = [];
const progress = element("p", { className: "page-links progress-line" });
const MARKS = { done: `✓ ${_("done")}`, ours: _("ours") };

function refresh() {
  for (const editor of editors) editor.refresh();
  const exercises = editors.filter((editor) => editor.check);
  const links = exercises.map(({ label, name, state, title }) => {
    title.querySelector(".done-mark")?.remove();
    if (state) title.append(element("em", { className: `grade done-mark ${state}` }, MARKS[state]));
    const text = `${name.split(/\s/).at(-1)}${state === "done" ? " ✓" : ""}`;
    const ariaLabel = state ? `${name}, ${MARKS[state]}` : name;
    return element("a", { href: `#${label}`, className: state ?? "", ariaLabel }, text);
  });
  const done = exercises.filter(({ state }) => state === "done");
  const count = _("Coding exercises, {} done:").replace("{}", `${done.length}/${exercises.length}`);
  progress.replaceChildren(count, " ", ...links);
}

for (const mark of document.querySelectorAll(".editor[data-editor]")) {
  const steps = editors.filter((editor) => editor.ours);
  editors.push(new Editor(mark, steps, () => queueMicrotask(refresh)));
}
[...document.querySelectorAll(".bd-article .page-links")].at(-1).after(progress);
onChangeElsewhere(refresh);
refresh();
