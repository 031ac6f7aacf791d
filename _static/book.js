// The book's behaviour, on top of sphinx-book-theme.

// Replaces sphinx-togglebutton's handler, which takes a click on anything inside a title for a
// click on the block that was last toggled.
toggleClickHandler = (click) => toggleHidden(click.currentTarget.querySelector(".toggle-button"));

// A tap shows a figure large enough to read, and another tap or Escape puts it away.
function enlarge(image) {
  const dialog = Object.assign(document.createElement("dialog"), { className: "enlarged" });
  const close = Object.assign(document.createElement("button"), { textContent: "×" });
  close.ariaLabel = _("Close");
  const copy = Object.assign(new Image(), { src: image.src, alt: image.alt });
  copy.style.setProperty("--width", `${image.offsetWidth}px`);
  copy.style.setProperty("--aspect", image.offsetWidth / image.offsetHeight);
  copy.style.filter = getComputedStyle(image).filter; // dimmed in the dark theme
  dialog.append(close, copy);
  dialog.addEventListener("click", () => dialog.close());
  dialog.addEventListener("close", () => dialog.remove());
  document.body.appendChild(dialog).showModal();
}

// The theme's drawers are dialogs, and it leaves them open after a link within the page.
addEventListener("click", (click) => {
  click.target.closest("a[href]")?.closest("dialog")?.close();
});

addEventListener("DOMContentLoaded", () => {
  for (const image of document.querySelectorAll(".bd-article img")) {
    image.tabIndex = 0;
    image.addEventListener("click", (click) => {
      click.preventDefault(); // Sphinx links a scaled image to its file
      enlarge(image);
    });
    image.addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault(); // or the same press would close the dialog
      enlarge(image);
    });
  }
});
