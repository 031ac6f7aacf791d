// Cuts text into tokens, in a form that all the spellings of a word share.
// A token is a word or one Chinese character. `Stemmer` is Sphinx's.
const Words = (() => {
  const TOKEN = /\p{sc=Han}|(?:(?!\p{sc=Han})[\p{L}\p{N}\p{M}])+(?:['’‘][st]\b)?/giu;
  const BRITISH = [
    [/(?<=..[iy])s(?=(?:e[drs]?|ers|ing|ations?|able)$)/, "z"],
    [/(?<=...)our/, "or"],
    [/(?<=..[bt])re(?=[ds]?$)/, "er"],
    [/(?<=gram)me/, ""],
  ];
  const SINGULAR = new Map([["biases", "bias"], ["matrices", "matrix"], ["hypotheses", "hypothesis"]]);
  // A keyboard has no λ, and the code says "lambda".
  const GREEK = { α: "alpha", β: "beta", γ: "gamma", η: "eta", θ: "theta", λ: "lambda", ξ: "xi", σ: "sigma" };
  // The stemmer would take these for "margin", "regular", "standard" and "valid".
  const OWN_STEM = /^(?:marginal|regulariz|standardiz|validat)(?=(?:e[dr]?|ing|(?:at)?ion)?s?$)/;
  const stemmer = new Stemmer();
  const known = new Map();

  function forms(token) {
    if (!known.has(token)) {
      const bare = token.toLowerCase().replace(/['’‘]s$/, "").normalize("NFKD");
      const letters = bare.replace(/[^\p{L}\p{N}]/gu, "");
      const word = letters.replace(/./gu, (c) => INDEX.simplified[c] ?? GREEK[c] ?? c);
      const american = BRITISH.reduce((text, rule) => text.replace(...rule), SINGULAR.get(word) ?? word);
      const stem = american.match(OWN_STEM)?.[0] ?? stemmer.stemWord(american);
      known.set(token, { word, stem });
    }
    return known.get(token);
  }

  const tokens = (text) => (text.match(TOKEN) ?? []).map(forms).filter(({ stem }) => stem);
  const stems = (text) => tokens(text).map(({ stem }) => stem);
  // What a `pattern` is matched against.
  const line = (text) => ` ${stems(text).join(" ")} `;
  // A key has no spaces, so that "hyper-parameter" is "hyperparameter" and "KKT条件" is "KKT 条件".
  const key = (text) => stems(text).join("");
  const pattern = (keys) =>
    new RegExp(` (?:${keys.map((one) => [...one].join(" ?")).join("|")})(?= )`, "g");

  // The start and end in `text` of each match of a pattern.
  function spans(text, regex) {
    const found = [...text.matchAll(TOKEN)].filter(([token]) => forms(token).stem);
    const spaces = (part) => part.split(" ").length - 1;
    return [...line(text).matchAll(regex)].map(({ 0: match, index, input }) => {
      const first = spaces(input.slice(0, index));
      const last = found[first + spaces(match) - 1];
      return [found[first].index, last.index + last[0].length];
    });
  }

  return { tokens, line, key, pattern, spans };
})();
