// Finds the places that answer a query, best first, and patterns for the words to show in them.
const findPlaces = (() => {
  const MOST_RESULTS = 40;
  const MOST_TOKENS = 60;
  const FOR_TITLE = { chapter: 8, other: 6, api: 4, exercise: 6 };
  // Theorems, lemmas and the like share one counter, so any of their names will do.
  const KINDS = {
    solution: /\b(solution|answer)\b|解 答|答 案/,
    exercise: /\b(ex|exercise|problem)\b|习 题|练 习/,
    figure: /\bfig(ure)?\b|图/,
    equation: /\b(eqn?|equation|formula)\b|式|方 程/,
    theorem: /\b(thm|theorem|lemma|prop(osition)?|corollary|definition)\b|[定引] 理|命 题|推 论|定 义/,
    algorithm: /\balg(orithm)?\b|算 法/,
    result: /\bresult\b|结 论/,
    section: /\b(ch|chapter|sec|section|appendix)\b|章|节|附 录/,
  };
  const places = INDEX.places.map((place) => ({
    place,
    title: Words.line(place.title.text),
    text: Words.line(`${place.title.text} ${place.body.text} ${place.unshown}`),
  }));
  const placeAt = new Map(INDEX.places.map((place) => [place.address, place]));
  const count = (line, regex) => line.match(regex)?.length ?? 0;
  const chapterNumber = (numeral) => "零一二三四五六七八九十".indexOf(numeral);
  const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
  const taught = (place, parts) => parts.filter(({ term }) => term?.section === place.address).length;

  function score({ place, title, text, counts }, parts, phrase) {
    // A synonym counts a little less than what was typed.
    const inTitle = parts.map(({ typed, any }) => (count(title, typed) ? 1 : count(title, any) && 0.8));
    const matched = parts.flatMap(({ any }) => title.match(any) ?? []).join("");
    const covered = Math.min(matched.length / title.replace(/ \d+\b/g, "").length, 1);
    const opensPage = place.page === place.title.text;
    const forTitle =
      FOR_TITLE[place.kind] * (sum(inTitle) / parts.length) ** 2 + (opensPage ? 6 : 3) * covered;
    const forTeaching = (counts.every(Boolean) ? 8 : 2) * taught(place, parts);
    const forParts = (sum(counts.map(Math.log1p)) + forTeaching) / parts.length;
    const forText = forParts + Math.log1p(count(text, phrase)) + 4 * count(title, phrase);
    return (place.kind === "exercise" ? 0.4 : 1) * (forTitle + forText);
  }

  // The places that have at least this share of the parts. The section that teaches one of them
  // need not have the others, as long as the book does.
  function matching(parts, phrase, share) {
    const counted = places.map((at) => ({ ...at, counts: parts.map(({ any }) => count(at.text, any)) }));
    const inBook = parts.filter((_, index) => counted.some(({ counts }) => counts[index])).length;
    return counted
      .map((at) => ({ ...at, has: taught(at.place, parts) ? inBook : at.counts.filter(Boolean).length }))
      .filter(({ has }) => has >= share * parts.length)
      .map((at) => ({ ...at, score: score(at, parts, phrase) }))
      .sort((a, b) => b.has - a.has || b.score - a.score)
      .map(({ place }) => place);
  }

  // The entries of a name that is written as code, such as PlattSVM, predict_proba or fit().
  function reference(query) {
    const asCode = (word) => /[a-z][A-Z]|\w_|\w\.\w|\w\(\)/.test(word);
    const name = query.match(/\w(?:[\w.]*\w)?(?:\(\))?/g)?.find(asCode)?.replace("()", "");
    const named = (fold) =>
      INDEX.places.filter(({ address }) =>
        fold(address.replace(/.*#(?:module-)?/, ".")).endsWith(fold(`.${name}`)),
      );
    // The index has each page from its end, and the reference starts with what most readers use.
    return name ? [...named((text) => text.toLowerCase()), ...named(String)].reverse() : [];
  }

  // What has the number in "Theorem 4.2", "eq. (4.1)" or "第 4 章". A kind that is named comes first.
  function numbered(query) {
    const [number] = query.match(/(?<![\d.])(?:\d+|\b[a-z](?=\.\d|$))(?:\.\d+)*/i) ?? [""];
    const words = Words.tokens(query.replace(number, " ")).map(({ word }) => word).join(" ");
    const said = words || (query.includes("(") ? "eq" : "");
    const kind = Object.keys(KINDS).find((name) => KINDS[name].test(said));
    if (!kind && (said || !number.includes("."))) return [];
    return INDEX.numbered
      .filter((thing) => thing.number === number.toUpperCase())
      .sort((a, b) => (b.kind === kind) - (a.kind === kind))
      .map((thing) => placeAt.get(thing.address) ?? thing);
  }

  function answer(query, tokens, share) {
    const parts = Query.parts(tokens).map((part) => ({
      ...part,
      typed: Words.pattern([part.key]),
      any: Words.pattern(part.keys),
    }));
    const term = Query.term(parts);
    const first = term ? [term.section, term.entry].map((address) => placeAt.get(address)) : [];
    const phrase = Words.pattern([tokens.map(({ stem }) => stem).join("")]);
    const found = new Set([...numbered(query), ...reference(query), ...first, ...matching(parts, phrase, share)]);
    const keys = [...parts.flatMap((part) => part.keys), ...(term?.names.map(Words.key) ?? [])];
    const marked = Words.pattern(keys.sort((a, b) => b.length - a.length));
    return found.size ? { places: [...found].slice(0, MOST_RESULTS), phrase, marked } : null;
  }

  return (typed) => {
    const query = typed.normalize("NFKC").replace(/(?<=第 ?)[零一二三四五六七八九十](?= ?章)/, chapterNumber);
    const tokens = Words.tokens(query).slice(0, MOST_TOKENS);
    if (!tokens.length) return null;
    return (
      answer(query, tokens, 1) ??
      answer(query, tokens.map(Query.corrected), 1) ??
      answer(query, tokens, 0.6)
    );
  };
})();
