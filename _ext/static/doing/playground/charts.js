// The three small charts under the panels.

import { element } from "../dom.js";
import { largestCoefficient } from "./panels.js";
import { box, circle, line, marker, path, svg } from "./svg.js";
import { fill, fixed, say, short } from "./text.js";

const [LEFT, RIGHT, TOP, BOTTOM] = [24, 190, 10, 164]; // in a square of 200

const text = (kind, x, y, words) => svg("text", { class: kind, x, y }, words);

// The end of an axis that holds these values. It moves in steps, so that the chart stays calm.
function reach(values, least) {
  const most = Math.max(least, ...values);
  const power = 10 ** Math.floor(Math.log10(most));
  return power * [1, 2, 3, 5, 7, 10].find((digit) => digit * power >= most);
}

function axes([left, right], top, xTicks, yTicks, label) {
  const x = (value) => LEFT + ((RIGHT - LEFT) * (value - left)) / (right - left);
  const y = (value) => BOTTOM - ((BOTTOM - TOP) * value) / top;
  const places = Array.from({ length: 81 }, (_, n) => left + ((right - left) * n) / 80);
  const apart = (ticks, at) => ticks.filter((t) => t === 0 || Math.abs(at(t) - at(0)) > 11);
  const [xs, ys] = [apart(xTicks, x), apart(yTicks, y)];
  const nodes = [
    path("rule", xs.map((t) => `M${x(t)},${TOP}V${BOTTOM}`).join("")),
    path("rule", ys.map((t) => `M${LEFT},${y(t)}H${RIGHT}`).join("")),
    ...xs.map((t) => text("middle", x(t), BOTTOM + 16, short(t))),
    ...ys.map((t) => text("end", LEFT - 5, y(t) + 4, short(t))),
    text("middle", (LEFT + RIGHT) / 2, 196, label),
  ];
  const curve = (f, corners = []) =>
    line([...places, ...corners].sort((a, b) => a - b).map((s) => [x(s), y(f(s))]));
  return { x, y, curve, nodes };
}

const hinge = (margin) => Math.max(1 - margin, 0);
const scaledLog = (m) => (Math.max(-m, 0) + Math.log1p(Math.exp(-Math.abs(m)))) / Math.LN2;

function losses({ svm, klr }, _points, selected) {
  const margins = [...svm.margins, ...klr.margins];
  const [left, right] = [-reach(margins.map((margin) => -margin), 3), reach(margins, 3)];
  const top = -1.5 * left;
  const ticks = [[left, 0, 1, right], [0, 1, -left]];
  const { x, y, curve, nodes } = axes([left, right], top, ...ticks, _("margin"));
  const dots = (all, loss, r) => all.map((m) => circle(x(m), y(loss(m)), r)).join("");
  const chosen = ({ margins }, loss) => dots(selected === null ? [] : [margins[selected]], loss, 5);
  return [
    ...nodes,
    path("curve step", `M${LEFT},${y(1)}H${x(0)}V${BOTTOM}H${RIGHT}`),
    path("curve klr dashed", curve(scaledLog)),
    path("curve svm", curve(hinge, [1])),
    path("dots klr", dots(klr.margins, scaledLog, 2.8)),
    path("dots svm", dots(svm.margins, hinge, 2.8)),
    path("selection", chosen(svm, hinge) + chosen(klr, scaledLog)),
    text("end klr", RIGHT - 2, 24, _("KLR: scaled log loss")),
    text("end svm", RIGHT - 2, 40, _("SVM: hinge loss")),
    text("end", RIGHT - 2, 56, _("0/1 loss")),
  ];
}

function sigmoids({ platt }, points, selected) {
  if (!platt) return [];
  const end = reach(platt.held_out.map(Math.abs), 1);
  const { x, y, curve, nodes } = axes([-end, end], 1, [-end, 0, end], [0, 1], _("held-out score"));
  const theta = (s) => 1 / (1 + Math.exp(-s));
  const place = (n) => [x(platt.held_out[n]), y(points[n][2] > 0 ? 1 : 0)];
  return [
    ...nodes,
    path("curve theta dashed", curve(theta)),
    path("curve platt", curve((s) => theta(platt.A * s + platt.B))),
    ...points.map(([, , label], n) => marker(...place(n), label, 3)),
    path("selection", selected === null ? "" : circle(...place(selected), 5)),
    text("platt", LEFT + 4, 34, "θ(As + B)"),
    text("", LEFT + 4, 50, "θ(s)"),
  ];
}

function coefficients(picture, points, selected) {
  const largest = largestCoefficient(picture);
  const width = (RIGHT - LEFT) / points.length;
  const row = (name, title, floor) => {
    const sizes = picture[name].beta.map(Math.abs);
    const order = [...sizes.keys()].sort((m, n) => sizes[n] - sizes[m]);
    const bar = (n, rank) => {
      const height = sizes[n] && Math.max(1.5, (54 * sizes[n]) / largest);
      return box(LEFT + rank * width, floor - height, 0.8 * width, height);
    };
    const count = sizes.filter(Boolean).length;
    const chosen = LEFT + (order.indexOf(selected) + 0.4) * width;
    return [
      path("rule", `M${LEFT},${floor}H${RIGHT}M${LEFT},${floor - 54}H${RIGHT}`),
      path(`bars ${name}`, order.map(bar).join("")),
      path("arrow", selected === null ? "" : `M${chosen},${floor + 1}l4,7h-8Z`),
      text("end", LEFT - 4, floor + 3, "0"),
      text(name, LEFT, floor - 60, fill(_("{0}: {1} of {2} non-zero"), title, count, sizes.length)),
    ];
  };
  return [
    ...row("svm", "SVM", 77),
    ...row("klr", "KLR", BOTTOM),
    text("middle", (LEFT + RIGHT) / 2, 196, _("points, largest first")),
  ];
}

function chart(name, title, draw, summarize) {
  const drawing = svg("svg", { viewBox: "0 0 200 200", role: "img", "aria-label": title });
  const note = element("div", { className: "note" });
  const heading = element("div", { className: "name" }, title);
  return {
    node: element("div", { className: `chart ${name}` }, heading, drawing, note),
    show(picture, points, selected) {
      drawing.replaceChildren(...(picture?.svm ? draw(picture, points, selected) : []));
      say(note, picture?.svm ? summarize(picture) : "");
    },
  };
}

export const charts = () => [
  chart("losses", _("Loss of each point"), losses, ({ svm }) =>
    fill(_("SVM: ‖w‖ {0}, mean loss {1}"), fixed(svm.norm), fixed(svm.hinge_loss)),
  ),
  chart("coefficients", _("Size of each β"), coefficients, (picture) =>
    fill(_("largest |β|: {0}"), short(largestCoefficient(picture))),
  ),
  chart("sigmoids", _("Score to probability"), sigmoids, ({ platt }) =>
    platt ? `A = ${fixed(platt.A)}, B = ${fixed(platt.B)}` : "",
  ),
];
