// The four models side by side, their key, and the true η.

import { element } from "../dom.js";
import { Plane } from "./plane.js";
import { circle, marker, path, svg } from "./svg.js";
import { fill, fixed, say, short, signed } from "./text.js";

function panel(name, title) {
  const plane = new Plane();
  const note = element("div", { className: "note" });
  const excuse = element("div", { className: "excuse" });
  const node = element(
    "div",
    { className: `panel ${name}` },
    element("div", { className: "name" }, title),
    element("div", { className: "frame" }, plane.node, excuse),
    note,
  );
  return { node, plane, note, excuse };
}

export function largestCoefficient({ svm, klr }) {
  return Math.max(...[...svm.beta, ...klr.beta].map(Math.abs)) || 1;
}

export class Panels {
  models = {
    svm: panel("svm", "SVM"),
    theta: panel("theta", _("θ(score)")),
    platt: panel("platt", _("Platt scaling")),
    klr: panel("klr", "KLR"),
  };
  truth = panel("truth", _("True η"));
  planes = Object.values(this.models).map(({ plane }) => plane);
  node = element("div", { className: "four" }, ...Object.values(this.models).map((p) => p.node));
  readout = element("div", { className: "readout" });

  showPicture(picture) {
    const { svm, platt, klr, eta, distances } = picture;
    const { models, truth } = this;
    models.svm.plane.showScores(svm?.scores);
    models.theta.plane.showProbabilities(svm?.scores);
    models.platt.plane.showProbabilities(platt && svm.scores.map((s) => platt.A * s + platt.B));
    models.klr.plane.showProbabilities(klr?.scores);
    truth.plane.showProbabilities(eta);

    const count = svm?.beta.filter(Boolean).length;
    say(models.svm.note, svm ? fill(_("support vectors: {0}"), count) : "");
    for (const name of ["theta", "platt", "klr"]) {
      const known = name in distances;
      say(models[name].note, known ? fill(_("distance to η: {0}"), fixed(distances[name], 3)) : "");
    }
    const tooFew = svm && !platt;
    say(models.platt.excuse, tooFew ? _("Needs two different points of each class.") : "");
  }

  // The picture is the latest, which may be of the points as they were a moment ago.
  showPoints(editor, picture) {
    const { points, problem, edited } = editor.scene;
    const fitted = picture?.svm?.beta.length === points.length;
    const largest = fitted && largestCoefficient(picture);
    for (const [name, { plane }] of Object.entries(this.models)) {
      const beta = (fitted && picture[name]?.beta) || [];
      plane.showPoints(editor, beta.map((value) => Math.abs(value) / largest));
    }
    say(this.truth.excuse, problem ? "" : _("η is unknown. Press New sample to get one."));
    const changed = _("You changed the points, so they are no longer a sample from this η.");
    say(this.truth.note, problem && edited ? changed : "");
    say(this.readout, describe(editor, fitted && picture));
  }
}

function describe({ scene, selected: n, adding }, picture) {
  if (n === null && !adding) return "";
  if (n === null) return _("Click a point to see its margin and its β.");
  const [x1, x2, label] = scene.points[n];
  const point = fill(_("Point ({0}, {1}), label {2}."), fixed(x1), fixed(x2), signed(label));
  if (!picture) return point;
  const values = (name, { margins, beta }) =>
    fill(_("{0}: margin {1}, {2}."), name, fixed(margins[n]), `β = ${short(beta[n])}`);
  return [point, values("SVM", picture.svm), values("KLR", picture.klr)].join(" ");
}

const icon = (...paths) =>
  svg("svg", { class: "icon", viewBox: "0 0 16 16", "aria-hidden": true }, ...paths);

export const classIcon = (label) => icon(marker(8, 8, label, 5));

export function key() {
  const entry = (...children) => element("span", {}, ...children);
  const tenths = Array.from({ length: 10 }, (_, n) => element("i", { className: `tenth-${n}` }));
  return element(
    "div",
    { className: "key" },
    entry(icon(path("boundary", "M0,8h16")), _("boundary")),
    entry(icon(path("unit-score", "M0,8h16")), _("score ±1")),
    entry(icon(path("rings", circle(8, 8, 6))), _("size of β")),
    entry(_("probability of +1:"), " 0", element("span", { className: "scale" }, ...tenths), "1"),
  );
}
