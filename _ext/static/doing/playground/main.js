// The playground: the scene in the address and the editor, and its picture from Python.
//
// The widget's data-state is "waiting" until the reader asks for Python, "fitting" while the
// picture is of an earlier scene, "drawn" when it is of the current one, or "failed". Its data-smo
// is "running" while more steps of SMO will still improve that picture.

import * as address from "./address.js";
import { linkedScene, preparedScene } from "./chooser.js";
import { button } from "./controls.js";
import { Fitter, sample } from "./fitter.js";
import { Editor } from "./scene.js";
import { mostPoints, root } from "./settings.js";
import { fill, say } from "./text.js";
import { View } from "./view.js";

const sceneIn = (hash) => (address.holdsScene(hash) ? address.decode(hash) : linkedScene(hash));

const editor = new Editor(sceneIn(location.hash) ?? preparedScene(0));
const view = new View(editor, { start: fit, open, draw });
const fitter = new Fitter((picture, scene) => {
  view.showPicture(picture, scene);
  root.dataset.smo = picture.smo;
  if (scene === editor.scene) root.dataset.state = "drawn";
}, fail);

// The still picture and the advice on running the code are for when the widget does not work.
function setWorking(working) {
  view.parts.hidden = !working;
  root.closest("article").classList.toggle("playground-works", working);
}

function expectPicture() {
  if (["waiting", "failed"].includes(root.dataset.state)) say(view.message, _("Loading Python…"));
  root.dataset.state = "fitting";
  say(view.notice, "");
  setWorking(true);
}

let addressTimer;

function fit() {
  expectPicture();
  fitter.fit(editor.scene);
  clearTimeout(addressTimer); // browsers limit how often a page may change its address
  addressTimer = setTimeout(() => address.show(editor.scene), 150);
}

function fail(error) {
  console.warn(error);
  root.dataset.state = "failed";
  say(view.notice, _("Python could not run here, so the picture is still."));
  const retry = button(_("Try again"), () => open(editor.scene));
  view.notice.append(" ", retry);
  setWorking(false);
  retry.focus({ preventScroll: true });
}

let latestDraw = 0;

async function draw(problem, size, seed) {
  const [number, before] = [++latestDraw, editor.scene];
  expectPicture();
  try {
    const points = await sample(problem, size, seed);
    // While Python was loading, the reader may have asked for other points.
    if (number !== latestDraw || editor.scene.points !== before.points) return;
    const prepared = problem === before.problem ? before.prepared : 0;
    editor.replace({ points, problem, seed, edited: false, prepared });
  } catch (error) {
    fail(error);
  }
}

function open(scene) {
  editor.replace(scene);
  root.scrollIntoView();
  view.panels.node.focus({ preventScroll: true });
}

function refuseAddress() {
  const sentence = _("This link is damaged, or has more than {0} points, so it was not opened.");
  say(view.notice, fill(sentence, mostPoints));
  root.scrollIntoView();
}

editor.addEventListener("change", () => {
  view.showScene();
  fit();
});
editor.addEventListener("select", () => {
  view.showSelection();
  if (root.dataset.state === "waiting") fit();
});
editor.addEventListener("tool", () => view.showSelection());
editor.addEventListener("full", () =>
  say(view.message, fill(_("The playground holds at most {0} points."), mostPoints)),
);

root.addEventListener("keydown", (event) => {
  if (event.key !== "z" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  editor.undo();
});

addEventListener("hashchange", ({ newURL }) => {
  const { hash } = new URL(newURL); // the timer may already have overwritten location.hash
  if (sceneIn(hash)) open(sceneIn(hash));
  else if (address.holdsScene(hash)) refuseAddress();
  else if (root.dataset.state !== "waiting") address.show(editor.scene);
});

root.dataset.state = "waiting";
setWorking(true);
view.showScene();
if (sceneIn(location.hash)) {
  address.show(editor.scene);
  root.scrollIntoView();
  // The browser may still be on its way to the scene's heading.
  addEventListener("load", () => root.scrollIntoView());
} else if (address.holdsScene(location.hash)) {
  refuseAddress();
}
