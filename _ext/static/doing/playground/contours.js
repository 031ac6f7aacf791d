// Marching squares.

// Path data for the part of a 100 by 100 square where the values exceed a level. The values are a
// square grid, row by row from the bottom left. An outline closes just outside the square.
export function above(values, level) {
  const side = Math.round(Math.sqrt(values.length));
  const width = side + 2;
  const padded = new Float64Array(width * width).fill(-Infinity);
  for (let row = 0; row < side; row++) {
    for (let column = 0; column < side; column++) {
      padded[(row + 1) * width + column + 1] = values[row * side + column] - level;
    }
  }

  const next = crossings(padded, width);
  let d = "";
  for (const first of next.keys()) {
    const corners = [];
    for (let edge = first; next.has(edge); ) {
      corners.push(place(padded, width, edge));
      const following = next.get(edge);
      next.delete(edge);
      edge = following;
    }
    d += `M${corners.join("L")}Z`;
  }
  return d;
}

// Each edge that an outline crosses, and the edge that it crosses next. Edge 2n goes right from
// node n, and edge 2n + 1 goes up.
function crossings(padded, width) {
  const next = new Map();
  for (let n = 0; n + width + 1 < padded.length; n++) {
    const first = padded[n] > 0;
    const [second, third] = [padded[n + 1] > 0, padded[n + width + 1] > 0];
    const fourth = padded[n + width] > 0;
    if (first === second && first === third && first === fourth) continue;
    const inside = [first, second, third, fourth];
    const edges = [2 * n, 2 * (n + 1) + 1, 2 * (n + width), 2 * n + 1];
    for (let from = 0; from < 4; from++) {
      if (!inside[from] || inside[(from + 1) % 4]) continue;
      let to = (from + 1) % 4;
      while (!inside[(to + 1) % 4]) to = (to + 1) % 4;
      next.set(edges[from], edges[to]);
    }
  }
  return next;
}

function place(padded, width, edge) {
  const [n, up] = [edge >> 1, edge & 1];
  const [start, end] = [padded[n], padded[n + (up ? width : 1)]];
  const share = Number.isFinite(start + end) ? start / (start - end) : 0.5;
  const step = 100 / (width - 3);
  const x = ((n % width) - 1 + (up ? 0 : share)) * step;
  const y = 100 - (Math.floor(n / width) - 1 + (up ? share : 0)) * step;
  return `${x.toFixed(2)},${y.toFixed(2)}`;
}
