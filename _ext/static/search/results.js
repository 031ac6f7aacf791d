// Shows the answer to a query on the search page.
(() => {
  const FORMULA = "\ufffc";
  const [BEFORE, AFTER] = [70, 170]; // the width of a snippet around its match, in Latin letters

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  // Part of a passage, with its matches marked and its formulas put back for MathJax.
  function render({ text, formulas }, marked, start = 0, end = text.length) {
    let next = text.slice(0, start).split(FORMULA).length - 1;
    const formula = () => {
      const tex = formulas[next++];
      const className = tex.includes("\\\\") ? "math of-lines" : "math";
      return element("span", { className }, `\\(${tex}\\)`);
    };
    const piece = (from, to) =>
      text.slice(from, to).split(FORMULA).flatMap((words, i) => (i ? [formula(), words] : words));
    const pieces = [];
    for (const [from, to] of Words.spans(text, marked)) {
      if (from < start || to > end) continue;
      pieces.push(...piece(start, from), element("mark", {}, ...piece(from, to)));
      start = to;
    }
    return [...pieces, ...piece(start, end)];
  }

  // The position that lies `room` before (step −1) or after (step 1) another, outside any word.
  function reach(text, at, step, room) {
    const width = (character) => (character === FORMULA ? 8 : character > "\u2e80" ? 2.5 : 1);
    const inWord = () => /^[\w’]{2}$/.test(text.slice(at - 1, at + 1));
    for (; text[step < 0 ? at - 1 : at] && (room > 0 || inWord()); at += step) room -= width(text[at]);
    return at;
  }

  function snippet(body, { phrase, marked }) {
    const { text } = body;
    const [match] = Words.spans(text, phrase)[0] ?? Words.spans(text, marked)[0] ?? [0];
    const [start, end] = [reach(text, match, -1, BEFORE), reach(text, match, 1, AFTER)];
    return [start ? "… " : "", ...render(body, marked, start, end), end < text.length ? " …" : ""];
  }

  const item = ({ address, page, title, body }, answer) =>
    element(
      "li",
      {},
      element("a", { href: address }, ...render(title, answer.marked)),
      element("small", {}, page === title.text ? "" : page),
      element("p", { className: "context" }, ...snippet(body, answer)),
    );

  // Sphinx's script reads the query from the address and calls this. `_` translates its messages.
  Search.performSearch = async (query) => {
    const answer = findPlaces(query);
    const nothing = _(
      "Your search did not match any documents. Please make sure that all words are spelled " +
        "correctly and that you've selected enough categories.",
    );
    await MathJax.startup.promise;
    const results = document.getElementById("search-results");
    results.replaceChildren(
      answer
        ? element("ul", { className: "search" }, ...answer.places.map((at) => item(at, answer)))
        : element("p", {}, nothing),
    );
    await MathJax.typesetPromise([...results.querySelectorAll(".math")]);
  };
})();
