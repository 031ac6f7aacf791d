// Editing by mouse, pen and finger.

// In pixels: how near a point must be to be dragged, how near it must be to be chosen by a click
// that would otherwise add one, and how far a click may slip.
const MOUSE = { grab: 10, choose: 7, slip: 3 };
const FINGER = { grab: 16, choose: 8, slip: 6 };

export function editByPointer(plane, editor) {
  const { node } = plane;
  let press = null;

  function nearest(event, within) {
    const { place, scale } = plane.locate(event);
    const pixels = editor.scene.points.map(
      ([x1, x2]) => scale * Math.hypot(x1 - place[0], x2 - place[1]),
    );
    const least = Math.min(...pixels);
    return least <= within ? pixels.lastIndexOf(least) : null;
  }

  // A finger on a point drags it. Anywhere else it scrolls the page.
  const holdPage = (event) => {
    if (nearest(event.changedTouches[0], FINGER.grab) !== null) event.preventDefault();
  };
  node.addEventListener("touchstart", holdPage, { passive: false });

  node.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || !event.isPrimary) return;
    const limits = event.pointerType === "touch" ? FINGER : MOUSE;
    press = { start: event, limits, index: nearest(event, limits.grab), moved: false };
    node.setPointerCapture(event.pointerId);
    editor.endGesture();
    if (press.index !== null) editor.select(press.index);
  });

  node.addEventListener("pointermove", (event) => {
    if (!press) return node.classList.toggle("over-point", nearest(event, MOUSE.grab) !== null);
    const { start, limits, index } = press;
    if (event.pointerId !== start.pointerId) return;
    const distance = Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY);
    press.moved ||= distance > limits.slip;
    // A key may have removed the point during the drag.
    if (press.moved && index !== null && index === editor.selected) {
      editor.move(index, plane.locate(event).place);
    }
  });

  node.addEventListener("pointerup", (event) => {
    if (event.pointerId !== press?.start.pointerId) return;
    const { start, limits, moved } = press;
    press = null;
    editor.endGesture();
    if (moved) return;
    const index = nearest(start, editor.adding ? limits.choose : limits.grab);
    editor.click(plane.locate(start).place, index);
  });

  node.addEventListener("pointercancel", () => (press = null));
}
