// Shows one slide at a time. The address holds its number, so that a reload keeps the place.
const slides = [...document.querySelectorAll(".slide")];
let current = 0;

// Everything on a slide is sized in em, so the largest type that fits is found by bisection.
function fit() {
  const slide = slides[current];
  const content = slide.firstElementChild;
  const picture = slide.querySelector("img");
  picture?.style.setProperty("--height", "10em");
  let [fits, tooLarge] = [4, Math.max(innerWidth / 42, 20)]; // at most about 80 letters a line
  while (tooLarge - fits > 0.25) {
    const size = (fits + tooLarge) / 2;
    slide.style.fontSize = `${size}px`;
    if (content.offsetHeight > slide.clientHeight || content.scrollWidth > content.clientWidth) {
      tooLarge = size;
    } else fits = size;
  }
  slide.style.fontSize = `${fits}px`;
  // A picture takes all the room that is left, which makes its labels as large as they can be.
  const spare = slide.clientHeight - content.offsetHeight;
  picture?.style.setProperty("--height", `${picture.offsetHeight + spare - 1}px`);
}

function show(index) {
  current = Math.min(Math.max(index, 0), slides.length - 1);
  slides.forEach((slide, i) => slide.classList.toggle("current", i === current));
  document.querySelector("nav output").textContent = `${current + 1} / ${slides.length}`;
  history.replaceState(null, "", `#${current + 1}`);
  fit();
}

function next() {
  const question = slides[current].querySelector("details:not([open], .seen)");
  if (!question) return show(current + 1);
  question.open = true;
  fit();
}

const previous = () => show(current - 1);

// The address names a slide by its number, or through something on it.
function followAddress() {
  const name = decodeURIComponent(location.hash.slice(1));
  const holder = document.getElementById(name)?.closest(".slide");
  show(holder ? slides.indexOf(holder) : (parseInt(name) || 1) - 1);
}

const KEYS = {
  ArrowRight: next,
  ArrowDown: next,
  PageDown: next,
  " ": () => show(current + 1), // the other keys first show a question's answer
  ArrowLeft: previous,
  ArrowUp: previous,
  PageUp: previous,
  Home: () => show(0),
  End: () => show(slides.length - 1),
};

addEventListener("keydown", (event) => {
  if (!KEYS[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  (event.key === " " && event.shiftKey ? previous : KEYS[event.key])();
});
// Space never presses the control that has the focus, which Firefox does on release. Enter does.
addEventListener("keyup", (event) => event.key === " " && event.preventDefault());
addEventListener("click", (click) => {
  click.target.closest("summary")?.parentElement.classList.add("seen");
});
document.getElementById("next").addEventListener("click", next);
document.getElementById("previous").addEventListener("click", previous);
addEventListener("hashchange", followAddress);
addEventListener("resize", fit);
addEventListener("toggle", fit, true);
addEventListener("load", () => MathJax.startup.promise.then(() => document.fonts.ready).then(fit));
followAddress();
