// Editing by keyboard.

import { element } from "../dom.js";
import { set } from "./svg.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

// Returns the list of keys, to be shown while the panels have the focus.
export function editByKeyboard(node, editor) {
  const help = element(
    "div",
    { className: "keys", id: "playground-keys" },
    _("N and P choose the next and previous point, and Escape chooses none."),
    " ",
    _("The arrow keys move the point or the cross; with Shift, in small steps."),
    " ",
    _("Enter is a click. F flips the point and Delete removes it."),
  );
  set(node, {
    tabindex: 0,
    role: "application",
    "aria-label": _("The points and the four models"),
    "aria-describedby": help.id,
  });

  // From left to right, which a reader can follow.
  function choose(step) {
    const { points } = editor.scene;
    const order = [...points.keys()].sort((m, n) => points[m][0] - points[n][0]);
    const rank = editor.selected === null ? Math.min(-step, 0) : order.indexOf(editor.selected);
    editor.endGesture();
    editor.select(order.at((rank + step) % order.length) ?? null);
  }

  function move([right, up], step) {
    const place = [editor.cursor[0] + step * right, editor.cursor[1] + step * up];
    if (editor.selected === null) editor.moveCursor(place);
    else editor.move(editor.selected, place);
  }

  const click = () => editor.click(editor.cursor, editor.selected);
  const remove = () => editor.selected !== null && editor.remove(editor.selected);
  const actions = {
    n: () => choose(1),
    p: () => choose(-1),
    f: () => editor.selected !== null && editor.flip(editor.selected),
    escape: () => editor.select(null),
    enter: click,
    " ": click,
    delete: remove,
    backspace: remove,
  };

  node.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const [arrow, action] = [ARROWS[event.key], actions[event.key.toLowerCase()]];
    if (!arrow && !action) return;
    event.preventDefault();
    event.stopPropagation(); // the theme turns the page on an arrow key
    if (arrow) move(arrow, event.shiftKey ? 0.01 : 0.1);
    else action();
  });
  return help;
}
