// One square picture: a model's shading and lines, with the points on top.

import { above } from "./contours.js";
import { edge } from "./settings.js";
import { box, circle, corners, marker, path, set, svg } from "./svg.js";

const TENTHS = [1, 2, 3, 4, 5, 6, 7, 8, 9];
const onPage = ([x1, x2]) => [50 + (50 * x1) / edge, 50 - (50 * x2) / edge];
const radius = (count) => Math.max(1.5, Math.min(2.3, 12 / Math.sqrt(count)));

export class Plane {
  shading = svg("g");
  rings = path("rings");
  markers = svg("g");
  selection = path("selection");
  cursor = path("cursor");
  node = svg(
    "svg",
    { class: "plane", viewBox: "0 0 100 100", "aria-hidden": true },
    ...[this.shading, this.rings, this.markers, this.selection, this.cursor],
  );

  // The coordinates under a pointer, and the pixels in one of their units.
  locate({ clientX, clientY }) {
    const { left, top, width } = this.node.getBoundingClientRect();
    const scale = width / (2 * edge);
    return { place: [(clientX - left) / scale - edge, edge - (clientY - top) / scale], scale };
  }

  showScores(scores) {
    if (!scores) return this.shading.replaceChildren();
    const positive = above(scores, 0);
    this.shading.replaceChildren(
      path("tenth-3", box(0, 0, 100, 100)),
      path("tenth-6", positive),
      path("unit-score", above(scores, -1) + above(scores, 1)),
      path("boundary", positive),
    );
  }

  showProbabilities(logOdds) {
    if (!logOdds) return this.shading.replaceChildren();
    const regions = TENTHS.map((tenth) => above(logOdds, Math.log(tenth / (10 - tenth))));
    this.shading.replaceChildren(
      path("tenth-0", box(0, 0, 100, 100)),
      ...regions.map((region, n) => path(`tenth-${n + 1}`, region)),
      path("boundary", regions[4]),
    );
  }

  // sizes are the points' coefficients, as shares of the largest.
  showPoints({ scene: { points }, selected, cursor }, sizes = []) {
    const [r, places] = [radius(points.length), points.map(onPage)];
    const ring = (size, n) => (size ? circle(...places[n], r * Math.sqrt(1.9 + 4 * size)) : "");
    const [x, y] = onPage(cursor);
    this.markers.replaceChildren(...places.map((place, n) => marker(...place, points[n][2], r)));
    set(this.rings, { d: sizes.map(ring).join("") });
    set(this.selection, { d: selected === null ? "" : corners(...places[selected], r + 2) });
    set(this.cursor, { d: `M${x - 7},${y}h4m6,0h4M${x},${y - 7}v4m0,6v4` });
  }
}
