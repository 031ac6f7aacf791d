// The current scene, the edits that lead to the next one, and the way back.
//
// A scene has points [x1, x2, y], kernel, gamma and C; the problem and seed of its sample, and
// whether the sample was edited; and the number of the prepared scene that it started from.

import { edge, mostPoints } from "./settings.js";

// Two decimals, so that the address holds a point exactly.
export const inSquare = (x) => Math.round(100 * Math.max(-edge, Math.min(edge, x))) / 100 + 0;

export class Editor extends EventTarget {
  past = [];
  selected = null; // the index of a point
  cursor = [0, 0]; // where the keyboard would add a point
  tool = "positive";
  #gesture = null;

  constructor(scene) {
    super();
    this.scene = scene;
  }

  #tell(kind) {
    this.dispatchEvent(new Event(kind));
  }

  // Changes in a row with the same gesture, such as the moves of one drag, are undone together.
  change(changes, gesture = null) {
    const scene = { ...this.scene, ...changes };
    if (JSON.stringify(scene) !== JSON.stringify(this.scene)) {
      if (gesture === null || gesture !== this.#gesture) this.past.push(this.scene);
      [this.scene, this.#gesture] = [scene, gesture];
    }
    this.#tell("change");
  }

  // New points are for looking at first, so a click must not flip or remove one.
  replace(changes) {
    this.selected = null;
    if (!this.adding) this.tool = "positive";
    this.change(changes);
  }

  choose(tool) {
    this.tool = tool;
    this.#tell("tool");
  }

  endGesture() {
    this.#gesture = null;
  }

  undo() {
    if (!this.past.length) return;
    [this.scene, this.selected, this.#gesture] = [this.past.pop(), null, null];
    this.#tell("change");
  }

  select(index) {
    this.selected = index;
    if (index !== null) this.cursor = this.scene.points[index].slice(0, 2);
    this.#tell("select");
  }

  moveCursor(place) {
    this.cursor = place.map(inSquare);
    this.#tell("select");
  }

  #splice(index, count, added, gesture) {
    const points = [...this.scene.points];
    points.splice(index, count, ...added);
    this.change({ points, edited: true }, gesture);
  }

  move(index, place) {
    this.cursor = place.map(inSquare);
    this.#splice(index, 1, [[...this.cursor, this.scene.points[index][2]]], `move ${index}`);
  }

  add(place, label) {
    if (this.scene.points.length >= mostPoints) return this.#tell("full");
    this.selected = null;
    this.#splice(this.scene.points.length, 0, [[...place.map(inSquare), label]]);
  }

  flip(index) {
    const [x1, x2, label] = this.scene.points[index];
    this.#splice(index, 1, [[x1, x2, -label]]);
  }

  remove(index) {
    this.selected = null;
    this.#splice(index, 1, []);
  }

  get adding() {
    return this.tool === "positive" || this.tool === "negative";
  }

  // A click with the chosen tool, on the point with this index or on none.
  click(place, index) {
    if (index === null && this.adding) this.add(place, this.tool === "positive" ? 1 : -1);
    else if (index !== null && this.tool === "flip") this.flip(index);
    else if (index !== null && this.tool === "remove") this.remove(index);
    else this.select(index);
  }
}
