// Ask Python for pictures, one at a time, and always for the newest scene.

import { call } from "../python.js";

// SMO's steps in one call. The first are enough for the usual settings. The later are so few that
// the next move of a point does not wait long.
const [FIRST_STEPS, LATER_STEPS] = [500, 200];

export class Fitter {
  #newest = null;
  #busy = false;

  // onPicture(picture, scene) may be for a scene that the reader has already left.
  constructor(onPicture, onError) {
    Object.assign(this, { onPicture, onError });
  }

  async fit(newest) {
    this.#newest = newest;
    if (this.#busy) return;
    this.#busy = true;
    try {
      let scene, picture;
      do {
        const steps = scene === this.#newest ? LATER_STEPS : FIRST_STEPS;
        scene = this.#newest;
        const { points, kernel, gamma, C, problem } = scene;
        const request = { points, kernel, gamma, C, problem, steps };
        picture = await call("svmlib.book.playground.picture", request);
        this.onPicture(picture, scene);
      } while (scene !== this.#newest || picture.smo === "running");
    } catch (error) {
      this.onError(error);
    } finally {
      this.#busy = false;
    }
  }
}

export const sample = (problem, size, seed) =>
  call("svmlib.book.playground.sample", { problem, size, seed });
