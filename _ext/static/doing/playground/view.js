// The widget's parts in their places, and what they say.

import { element } from "../dom.js";
import { charts } from "./charts.js";
import { chooser } from "./chooser.js";
import { button, model, sampling, tools } from "./controls.js";
import { editByKeyboard } from "./keyboard.js";
import { Panels, key } from "./panels.js";
import { editByPointer } from "./pointer.js";
import { root } from "./settings.js";
import { set } from "./svg.js";
import { say } from "./text.js";

const live = (className) => set(element("div", { className }), { role: "status" });

function warning({ smo, platt }) {
  if (smo === "running") return _("The SVM is still being fitted…");
  if (smo === "stopped") return _("The SVM's solver stopped before it converged. Try a smaller C.");
  if (platt?.A < 0) return _("A is negative: the held-out scores mostly point to the wrong class.");
  return "";
}

export class View {
  panels = new Panels();
  charts = charts();
  notice = live("notice"); // about the address, or Python
  message = live("message"); // over the panels, when they have no picture
  status = live("status"); // about the fit
  #picture = null;
  #pictured = null; // its scene

  constructor(editor, { start, open, draw }) {
    const { panels } = this;
    this.editor = editor;
    this.controls = [chooser(editor, open), tools(editor), model(editor), sampling(editor, draw)];
    const [scenes, toolbar, sliders, sample] = this.controls.map(({ node }) => node);
    for (const plane of panels.planes) editByPointer(plane, editor);
    const keys = editByKeyboard(panels.node, editor);
    set(panels.readout, { "aria-live": "polite" });

    const begin = () => {
      start();
      panels.node.focus({ preventScroll: true }); // the button is about to go
    };
    const offer = element(
      "div",
      { className: "offer" },
      button(_("Start"), begin, "doing-button primary"),
      _("This loads Python into your browser."),
    );
    const cover = element("div", { className: "cover" }, offer, this.message);
    const details = [...this.charts.map(({ node }) => node), panels.truth.node];
    this.parts = element(
      "div",
      { className: "parts" },
      scenes,
      toolbar,
      element("div", { className: "stage" }, cover, panels.node, keys),
      key(),
      sliders,
      sample,
      element("div", { className: "remarks" }, panels.readout, this.status),
      element("div", { className: "four" }, ...details),
    );
    root.append(this.notice, this.parts);
  }

  showScene() {
    for (const control of this.controls) control.show();
    this.panels.showPoints(this.editor, this.#picture);
  }

  showSelection() {
    this.panels.showPoints(this.editor, this.#picture);
    const [points, { selected }] = [this.#pictured?.points, this.editor];
    const shown = points?.length === this.editor.scene.points.length ? selected : null;
    for (const chart of this.charts) chart.show(this.#picture, points, shown);
  }

  showPicture(picture, scene) {
    [this.#picture, this.#pictured] = [picture, scene];
    this.panels.showPicture(picture);
    this.showSelection();
    say(this.message, picture.svm ? "" : _("Add at least one point of each class."));
    say(this.status, warning(picture));
  }
}
