// The prepared scenes. Each one's sentence is the first paragraph of its section on the page.

import { element } from "../dom.js";
import { button, group } from "./controls.js";
import { scenes } from "./settings.js";
import { set } from "./svg.js";

export function preparedScene(number) {
  const { points, kernel, gamma, C, problem, seed } = scenes[number];
  return { points, kernel, gamma, C, problem, seed, edited: false, prepared: number };
}

// The prepared scene whose heading an address names, or null. A Chinese heading has two names.
export function linkedScene(hash) {
  const section = document.getElementById(hash.slice(1))?.closest("section");
  const number = scenes.findIndex(({ anchor }) => anchor && section === sectionOf(anchor));
  return number < 0 ? null : preparedScene(number);
}

const sectionOf = (anchor) => document.getElementById(anchor).closest("section");

function sentence({ anchor }) {
  if (!anchor) return [_("Drag a point in any panel, or click to add one. Then move C and γ.")];
  const copy = sectionOf(anchor).querySelector("p").cloneNode(true);
  return [...copy.childNodes];
}

// open(scene) shows a scene, and brings the picture into view.
export function chooser(editor, open) {
  const names = [
    _("Overview"),
    _("Regularization"),
    _("Losses"),
    _("Platt scaling"),
    _("Representer theorem"),
    "KLR",
  ];
  const buttons = names.map((name, n) => {
    const choice = button(`${n} `, () => editor.replace(preparedScene(n)), "choice");
    choice.append(element("span", {}, name));
    return set(choice, { "aria-label": choice.textContent });
  });
  for (const [n, { anchor }] of scenes.entries()) {
    const link = button(_("Open this scene"), () => open(preparedScene(n)));
    if (anchor) sectionOf(anchor).append(element("p", { className: "playground-open" }, link));
  }

  const words = set(element("div", { className: "sentence" }), { "aria-live": "polite" });
  let shown = null;
  return {
    node: element("div", {}, group("choices", _("Scenes"), ...buttons), words),
    show() {
      if (shown === editor.scene.prepared) return;
      shown = editor.scene.prepared;
      buttons.forEach((node, n) => set(node, { "aria-pressed": n === shown }));
      words.replaceChildren(...sentence(scenes[shown]));
    },
  };
}
