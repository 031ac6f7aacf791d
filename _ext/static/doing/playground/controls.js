// The buttons, lists and sliders. Each group has a node, and show() brings it up to date.

import { element } from "../dom.js";
import { encode } from "./address.js";
import { classIcon } from "./panels.js";
import { CS, GAMMAS, SEEDS, SIZES, kernels, problems } from "./settings.js";
import { set } from "./svg.js";
import { say, short } from "./text.js";

export function button(label, action, className = "doing-button") {
  const node = element("button", { type: "button", className }, label);
  node.addEventListener("click", action);
  return node;
}

export const group = (className, label, ...children) =>
  set(element("div", { className }, ...children), { role: "group", "aria-label": label });

const field = (name, ...children) =>
  element("label", { className: "field" }, element("span", {}, name), ...children);

function list(label, values, names = {}) {
  const options = values.map((value) => element("option", { value }, `${names[value] ?? value}`));
  return set(element("select", {}, ...options), { "aria-label": label });
}

export function tools(editor) {
  const names = {
    positive: [classIcon(1), _("Add +1")],
    negative: [classIcon(-1), _("Add −1")],
    flip: [_("Flip")],
    remove: [_("Remove")],
  };
  const choices = Object.entries(names).map(([tool, name]) => {
    const input = element("input", { type: "radio", name: "playground-tool", autocomplete: "off" });
    input.value = tool;
    input.addEventListener("change", () => editor.choose(tool));
    return element("label", {}, input, ...name);
  });
  const undo = button(_("Undo"), () => editor.undo());
  const radios = set(group("segments", _("What a click does"), ...choices), { role: "radiogroup" });
  return {
    node: element("div", { className: "bar tools" }, radios, undo),
    show() {
      radios.querySelector(`[value=${editor.tool}]`).checked = true;
      // A button that became disabled would lose the keyboard's focus.
      set(undo, { "aria-disabled": !editor.past.length });
    },
  };
}

function copyLink(editor) {
  const copy = button(_("Copy link"), async () => {
    try {
      await navigator.clipboard.writeText(new URL(encode(editor.scene), location.href).href);
      say(copy, _("Copied!"));
    } catch {
      say(copy, _("Copy it from the address bar"));
    }
    setTimeout(() => say(copy, _("Copy link")), 3000);
  });
  return set(copy, { "aria-live": "polite" });
}

function slider(editor, name, symbol, values, describe) {
  const input = element("input", { type: "range", min: 0, max: values.length - 1 });
  const output = element("span", { className: "value" });
  set(input, { "aria-label": symbol });
  input.addEventListener("input", () => editor.change({ [name]: values[input.value] }, name));
  input.addEventListener("change", () => editor.endGesture());
  return {
    input,
    node: field(symbol, input, output),
    show() {
      input.value = values.indexOf(editor.scene[name]);
      say(output, describe(editor.scene[name]));
      set(input, { "aria-valuetext": output.textContent });
    },
  };
}

export function model(editor) {
  const names = { linear: _("linear"), polynomial: _("polynomial"), gaussian: _("Gaussian") };
  const kernel = list(_("Kernel"), kernels, names);
  kernel.addEventListener("change", () => editor.change({ kernel: kernel.value }));
  const C = slider(editor, "C", "C", CS, (value) => `${value} (λ = ${short(1 / (2 * value), 3)})`);
  const gamma = slider(editor, "gamma", "γ", GAMMAS, (value) =>
    editor.scene.kernel === "linear" ? _("not used") : `${value}`,
  );
  return {
    node: element("div", { className: "model" }, C.node, gamma.node, field(_("Kernel"), kernel)),
    show() {
      kernel.value = editor.scene.kernel;
      gamma.input.disabled = kernel.value === "linear";
      C.show();
      gamma.show();
    },
  };
}

// draw(problem, size, seed) replaces the points by a sample.
export function sampling(editor, draw) {
  const names = { moons: _("moons"), blobs: _("blobs"), rings: _("rings"), fan: _("fan") };
  const problem = list(_("Sample from"), problems, names);
  const size = list(_("Number of points, N"), SIZES);
  const redraw = (seed) => draw(problem.value, Number(size.value), seed % SEEDS);
  for (const node of [problem, size]) {
    node.addEventListener("change", () => redraw(editor.scene.seed));
  }
  size.value = 40;
  let shown = null;
  return {
    node: element(
      "div",
      { className: "bar sampling" },
      field(_("Sample from"), problem),
      field("N", size),
      button(_("New sample"), () => redraw(editor.scene.seed + 1)),
      button(_("Clear"), () => editor.replace({ points: [], problem: null, prepared: 0 })),
      copyLink(editor),
    ),
    show() {
      const { scene } = editor;
      if (scene.points === shown) return; // the lists may hold a sample that is on its way
      shown = scene.points;
      if (scene.problem) problem.value = scene.problem;
      if (!scene.edited && SIZES.includes(scene.points.length)) size.value = scene.points.length;
    },
  };
}
