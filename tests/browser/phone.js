// Lists what a reader on a phone would miss on this page. It goes by the layout, not by our classes.
async () => {
  const frame = () => new Promise(requestAnimationFrame);
  const isCut = (box) => box.clientWidth > 1 && box.scrollWidth > box.clientWidth + 2;
  const hasSign = (box) => getComputedStyle(box, "::before").backgroundImage.includes("url(");
  const isReachable = (box) => box.tabIndex >= 0 || box.querySelector("[tabindex='0'], [contenteditable]");

  // The first letter of each row, if the box holds a table. A printed row has a gap before a number.
  function rowNames(box) {
    if (box.querySelector("table")) return [...box.querySelectorAll("tr > :first-child")];
    if (!box.matches(".cell_output pre, pre.printed")) return [];
    const letters = [];
    const texts = document.createTreeWalker(box, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      for (let i = 0; i < texts.currentNode.length; i++) letters.push([texts.currentNode, i]);
    }
    const rows = [...box.textContent.matchAll(/^( *)\S[^[=\n]{0,18} {2,}[-+]?\d.*\d$/gm)];
    return (rows.length < 3 ? [] : rows).map((row) => {
      const [node, i] = letters[row.index + row[1].length];
      const range = new Range();
      range.setStart(node, i);
      range.setEnd(node, i + 1);
      return range;
    });
  }

  async function faults() {
    const found = [];
    const report = (box, fault) => found.push(`${fault}: ${box.textContent.trim().slice(0, 70)}`);
    const all = [...document.querySelectorAll("#main-content *:not(mjx-container *, svg *)")];
    const boxes = all.filter((box) => getComputedStyle(box).overflowX !== "visible");
    const cut = boxes.filter((box) => isCut(box) && box.closest("article, :has(article)"));
    for (const box of boxes) if (hasSign(box) && !isCut(box)) report(box, "a needless sign");
    for (const box of cut) {
      if (!/auto|scroll/.test(getComputedStyle(box).overflowX)) report(box, "cut off");
      else if (!hasSign(box)) report(box, "no sign that it scrolls");
      else if (!isReachable(box)) report(box, "out of the keyboard's reach");
    }
    for (const box of cut) box.scrollLeft = box.scrollWidth;
    await frame().then(frame);
    for (const box of cut) {
      if (hasSign(box)) report(box, "a sign at the end");
      const { left, width } = box.getBoundingClientRect();
      const places = rowNames(box).map((name) => name.getBoundingClientRect());
      if (places.some((place) => place.right < left + 1)) report(box, "row names out of view");
      if (places.some((place) => place.right > left + 0.7 * width)) report(box, "no room for values");
    }
    for (const box of cut) box.scrollLeft = 0;
    await frame().then(frame);
    return found;
  }

  // Fonts and editors arrive late, and the page catches up a few frames after them.
  await frame().then(() => document.fonts.ready).then(frame).then(frame);
  const deadline = Date.now() + 20_000;
  let found = await faults();
  while (found.length && Date.now() < deadline) found = await faults();
  return found;
}
