// Numbers and sentences as the reader sees them.

const withMinus = (text) => text.replace(/^-(?=[0.]*$)/, "").replace(/^-/, "−");

export const fixed = (value, decimals = 2) => withMinus(value.toFixed(decimals));

// So many significant digits, and an exponent only for a very small number.
export function short(value, digits = 2) {
  const tiny = value !== 0 && Math.abs(value) < 1e-4;
  return withMinus(tiny ? value.toExponential(0) : String(Number(value.toPrecision(digits))));
}

export const signed = (label) => (label > 0 ? "+1" : "−1");

// Put values in place of a label's {0}, {1}, …
export const fill = (label, ...values) => label.replace(/\{(\d)\}/g, (_, n) => values[n]);

// A screen reader repeats a live region whenever it is written to.
export function say(node, text) {
  if (node.textContent !== text) node.textContent = text;
}
