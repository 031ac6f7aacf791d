// Finds the boxes that are too wide for the page, for scrolling.css to mark, and puts them within
// reach of the keyboard. Formulas, editors and their outputs arrive late, so it keeps watching.

addEventListener("DOMContentLoaded", () => {
  const BOXES = `dialog.enlarged, #search-results .math,
    .bd-article :is(pre, span.math, div.math mjx-container,
    .pst-scrollable-table-container, .output.text_html, .cm-scroller)`;
  const watched = new WeakSet();
  const sizes = new ResizeObserver(schedule);
  let scheduled = false;

  const hasMore = (box) => box.scrollLeft + box.clientWidth + 2 < box.scrollWidth;

  function watch(box) {
    for (const part of [box, box.querySelector("table, mjx-math, .cm-content") ?? box]) {
      if (!watched.has(part)) sizes.observe(part);
      watched.add(part);
    }
  }

  function measure(box) {
    const formula = box.matches("mjx-container, .math") && box.querySelector("mjx-math");
    const widthOf = (selector) => {
      return Math.max(0, ...[...box.querySelectorAll(selector)].map((part) => part.offsetWidth));
    };
    const groups = widthOf(".grouped tr > :first-child");
    return {
      box,
      scrolls: box.scrollWidth > box.clientWidth + 2,
      more: hasMore(box),
      height: box.clientHeight,
      groups,
      names: groups + widthOf(groups ? "tr > :nth-child(2)" : ".row-name, tr > :first-child"),
      ems: formula && formula.offsetWidth / parseFloat(getComputedStyle(formula).fontSize),
    };
  }

  function mark({ box, scrolls, more, height, groups, names, ems }) {
    // A short formula always fits. Rounding must not count as a change, or it would tremble.
    if (ems > 8 && Math.abs(ems - box.style.getPropertyValue("--ems")) > 0.15) {
      box.style.setProperty("--ems", ems);
    }
    if (!scrolls && !box.matches(".scrolls")) return;
    box.classList.toggle("scrolls", scrolls);
    box.classList.toggle("more", more);
    box.style.setProperty("--height", `${height}px`);
    box.style.setProperty("--groups", `${groups}px`);
    box.style.setProperty("--names", `${names}px`);
    // MathJax and CodeMirror have their own stops for the Tab key.
    if (box.matches("pre, div:not(.cm-scroller)")) box.tabIndex = scrolls ? 0 : -1;
  }

  function update() {
    scheduled = false;
    document.querySelectorAll(".cell_output pre, pre.printed").forEach(markRowNames);
    const boxes = [...document.querySelectorAll(BOXES)];
    boxes.map(measure).forEach(mark); // all reading before any writing, for a single layout
    boxes.forEach(watch);
  }

  function schedule() {
    if (!scheduled) requestAnimationFrame(update);
    scheduled = true;
  }

  function followScroll({ target }) {
    if (!target.matches?.(".scrolls")) return;
    target.classList.toggle("more", hasMore(target));
    target.classList.toggle("scrolled", target.scrollLeft > 0);
  }

  // A first column with empty cells names groups of rows, and the second names the rows.
  for (const cell of document.querySelectorAll(".bd-article tbody td:first-child")) {
    if (!cell.textContent.trim()) cell.closest("table").classList.add("grouped");
  }
  new MutationObserver(schedule).observe(document.body, { childList: true, subtree: true });
  document.fonts.addEventListener("loadingdone", schedule); // a stand-in's letters may stick out
  addEventListener("scroll", followScroll, true);
  update();
});
