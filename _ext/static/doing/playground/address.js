// A scene as the numbers after "#scene=", and back.
//
// They are: the format's version, the prepared scene, the kernel, gamma, C, the problem (0 for
// none), the seed, 1 if the sample was edited, the number of points, and x1, x2, y of each point.

import { inSquare } from "./scene.js";
import { CS, GAMMAS, SEEDS, kernels, mostPoints, problems, scenes } from "./settings.js";

const PREFIX = "#scene=";
const VERSION = 1;
const LONGEST = 100 + 25 * mostPoints;

export const holdsScene = (hash) => hash.startsWith("#scene");

export function encode({ prepared, kernel, gamma, C, problem, seed, edited, points }) {
  const model = [kernels.indexOf(kernel), gamma, C];
  const sample = [problems.indexOf(problem) + 1, seed, Number(edited)];
  return PREFIX + [VERSION, prepared, ...model, ...sample, points.length, ...points.flat()].join();
}

// The scene, or null unless the playground itself could have written these numbers.
export function decode(hash) {
  if (!hash.startsWith(PREFIX) || hash.length > LONGEST) return null;
  // Mail programs escape commas, and take the end of the sentence for a part of the link.
  const numbers = hash.slice(PREFIX.length).replace(/[.,;:!?)]+$/, "");
  const texts = numbers.split(/,|%2C/i);
  if (!texts.every((text) => /^-?\d+(\.\d+)?$/.test(text))) return null;
  const [version, prepared, kernel, gamma, C, problem, seed, edited, count, ...rest] =
    texts.map(Number);
  const below = (value, limit) => Number.isInteger(value) && value >= 0 && value < limit;
  const valid =
    version === VERSION &&
    below(prepared, scenes.length) &&
    below(kernel, kernels.length) &&
    GAMMAS.includes(gamma) &&
    CS.includes(C) &&
    below(problem, problems.length + 1) &&
    below(seed, SEEDS) &&
    below(edited, 2) &&
    below(count, mostPoints + 1) &&
    rest.length === 3 * count &&
    rest.every((value, n) => (n % 3 === 2 ? Math.abs(value) === 1 : value === inSquare(value)));
  if (!valid) return null;
  return {
    points: Array.from({ length: count }, (_, n) => rest.slice(3 * n, 3 * n + 3)),
    kernel: kernels[kernel],
    gamma,
    C,
    problem: problems[problem - 1] ?? null,
    seed,
    edited: edited === 1,
    prepared,
  };
}

export function show(scene) {
  const hash = encode(scene);
  history.replaceState(history.state, "", hash);
  for (const link of document.querySelectorAll(".languages a")) link.hash = hash;
}
