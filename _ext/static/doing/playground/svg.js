// SVG elements and path data.

export function set(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

export function svg(tag, attributes = {}, ...children) {
  const node = set(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);
  node.append(...children);
  return node;
}

export const path = (kind, d = "") => svg("path", { class: kind, d });

export const line = (places) => `M${places.map(([x, y]) => `${x},${y}`).join("L")}`;

export const circle = (x, y, r) =>
  `M${x - r},${y}a${r},${r} 0 1 0 ${2 * r},0a${r},${r} 0 1 0 ${-2 * r},0Z`;

export const box = (x, y, width, height) => `M${x},${y}h${width}v${height}h${-width}Z`;

// The four corners of a square, which no one will take for a ring.
export const corners = (x, y, r) =>
  [-r, r].flatMap((a) => [-r, r].map((b) => `M${x + a},${y + b / 2}v${b / 2}h${-a / 2}`)).join("");

// A circle for +1, and for −1 a square of about the same area.
export function marker(x, y, label, r) {
  if (label > 0) return path("positive", circle(x, y, r));
  return path("negative", box(x - 0.9 * r, y - 0.9 * r, 1.8 * r, 1.8 * r));
}
