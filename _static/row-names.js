// Finds the row names of a table that was printed as plain text, so that they can stay in view.

const markRowNames = (() => {
  const LONGEST_NAME = 36;
  const SHORT = 24; // a name or a heading that leaves room for values on a phone
  const marked = new WeakMap();

  // Spaces that pad a number, in an array or after an equals sign, part no columns.
  const withoutPadding = (text) =>
    text.replace(/\[[^\]]*\]|= +/g, (padded) => padded.replaceAll(" ", "_"));
  const hasGap = (line) => / {2}/.test(line.trimEnd());
  const startsValue = (text) => /^\s*(\[|[(<]?\s*[-+−]?(\d|inf|nan))/i.test(text);
  // A column can end at a gap, after a colon, or before an array.
  const partsAt = (line, i) =>
    line[i] === " " && line.slice(0, i).trim() && /^[ :] | [ []$/.test(line.slice(i - 1, i + 2));

  // The lines that a cut at column i divides into a name and values. The rest are remarks.
  function rowsAt(lines, i) {
    // After the longest name there may be one space only. Its value lines up with the others.
    const others = lines.filter((line) => partsAt(line, i) && /^ {2,3}\S/.test(line.slice(i - 1)));
    const linesUp = (line) => {
      if (hasGap(line) || startsValue(line.slice(i))) return others.length > 0;
      return others.some((other) => other[i + 1] === line[i + 1]);
    };
    const divides = (line) => partsAt(line, i) || linesUp(line) || !line.slice(0, i).trim();
    return lines.filter((line) => line[i] === " " && divides(line));
  }

  // Names may take several columns. They end where they tell the rows apart, or values begin.
  function cut(lines, aligned) {
    const cuts = [];
    for (let i = 1; i <= LONGEST_NAME; i++) {
      const rows = rowsAt(lines, i);
      if (!aligned.every((line) => rows.includes(line) || line.length <= i)) continue;
      const named = rows.filter((row) => row.slice(0, i).trim() && row.slice(i).trim());
      const distinct = new Set(named.map((row) => row.slice(0, i).trim())).size;
      if (rows.length < 2 || !distinct || distinct < Math.min(named.length, 2)) continue;
      const values = named.filter((row) => startsValue(row.slice(i))).length;
      cuts.push({ i, rows, complete: distinct === named.length || values >= 0.75 * named.length });
    }
    const first = cuts.find(({ i, complete }) => complete && i <= SHORT) ?? cuts[0];
    // Later in the same gap there may be room for a longer name.
    const inSameGap = ({ i }) => first.rows.every((row) => !row.slice(first.i, i).trim());
    return cuts
      .filter((other) => other.i >= first.i && inSameGap(other))
      .sort((a, b) => b.rows.length - a.rows.length || b.i - a.i)[0];
  }

  // For each line, how many characters stay in view. A first or last line may cross the columns.
  function pinned(lines) {
    const aligned = lines.filter(hasGap);
    const readings = [aligned, aligned.slice(1), aligned.slice(0, -1)];
    const cuts = readings.flatMap((reading) => cut(lines, reading) ?? []);
    const found = cuts.find(({ i }) => i <= SHORT) ?? cuts[0];
    if (!found) return lines.map(() => 0);
    const width = Math.max(...found.rows.map((row) => row.slice(0, found.i).trimEnd().length));
    return lines.map((line) => {
      if (found.rows.includes(line)) return width + 1;
      return line.length <= SHORT ? line.length : 0;
    });
  }

  function split(line, width) {
    if (!width) return [line];
    const name = Object.assign(document.createElement("span"), { className: "row-name" });
    name.textContent = line.slice(0, width);
    name.classList.toggle("has-values", line.length > width);
    return [name, line.slice(width)];
  }

  return (output) => {
    const text = output.textContent;
    if (marked.get(output) === text) return;
    marked.set(output, text);
    const lines = text.split("\n");
    // Blank lines part one table from the next.
    const blocks = [[]];
    for (const line of withoutPadding(text).split("\n")) {
      if (line.trim()) blocks.at(-1).push(line);
      else blocks.push([line], []);
    }
    const widths = blocks.flatMap(pinned);
    const isTable = widths.some(Boolean);
    const isAligned = blocks.some((block) => block.filter(hasGap).length > 1);
    output.classList.toggle("sentences", !isTable && !isAligned);
    if (!isTable) return;
    const parts = lines.flatMap((line, i) => ["\n", ...split(line, widths[i])]);
    output.replaceChildren(...parts.slice(1));
  };
})();
