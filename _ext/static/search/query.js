// Reads a query as a list of parts. A part is a term of the glossary or a word; it has the `key`
// that was typed, and the `keys` of that and its synonyms.
const Query = (() => {
  const list = (words) => words.trim().split(/\s+/);
  // The words around a question's subject. `stopwords` is Sphinx's list.
  const FILLERS = new Set([
    ...stopwords,
    ...list(`about an between can cannot cant could define definition did difference do does doesnt
      dont explain explained from how i me mean meaning means my please s should stand tell use used
      versus vs we what whats when where which who why work works would you
      的 了 是 和 与 及 在 有 要 用 吗 呢 啊 我 请 问 请问 叫 叫做 啥 什么 甚么 什么是 是什么 有什么 为什么 为何
      何 谓 何谓 如何 怎么 怎样 怎么样 怎么办 怎么用 使用 意思 含义 定义 解释 介绍 区别 一下`),
  ]);
  // A term is the same with one of these after it: "SMO algorithm", "高斯核函数".
  const GENERIC = list(`algorithm method function matrix model estimate loss error
    法 方法 算法 演算法 函数 矩阵 模型 估计 损失 损失函数`).map(Words.key);
  const chinese = new Intl.Segmenter("zh", { granularity: "word" });
  const LONGEST_NAME = 16; // in tokens

  const join = (tokens, form) => tokens.map((token) => token[form]).join("");
  // Also the stem of the joined words, which is not always the stems joined.
  const keysFor = (tokens) => [join(tokens, "stem"), Words.key(join(tokens, "word"))];

  const termNamed = new Map();
  const synonyms = new Map();
  function relate(keys) {
    for (const key of keys) synonyms.set(key, [...new Set([...(synonyms.get(key) ?? []), ...keys])]);
  }
  for (const term of INDEX.terms) {
    const keys = term.names.flatMap((name) => keysFor(Words.tokens(name)));
    for (const key of keys) termNamed.set(key, term);
    relate(keys);
  }
  for (const pair of INDEX.synonyms) {
    const keys = pair.map(Words.key);
    if (keys[0] !== keys[1] && keys.every((key) => key.length > 1)) relate(keys);
  }

  const wordsIn = (texts) => new Set(texts.flatMap(Words.tokens).map(({ word }) => word));
  const bookWords = wordsIn(INDEX.places.flatMap((at) => [at.title.text, at.body.text, at.unshown]));
  const prose = Words.line(INDEX.places.map((at) => `${at.title.text} ${at.body.text}`).join(" "));
  const termWords = wordsIn(INDEX.terms.flatMap((term) => term.names));

  // The longest run of tokens at the start that is a name, or else one of the book's words in pieces.
  function leadingName(tokens) {
    const runs = tokens.slice(0, LONGEST_NAME).map((_, last) => tokens.slice(0, last + 1));
    const isName = (run) => keysFor(run).some((key) => synonyms.has(key));
    const isWord = (run) => run[1] && !FILLERS.has(run[0].word) && bookWords.has(join(run, "word"));
    const run = runs.findLast(isName) ?? runs.findLast(isWord);
    if (!run) return null;
    const keys = keysFor(run);
    const name = keys.find((key) => synonyms.has(key));
    const others = synonyms.get(name) ?? keys;
    return { length: run.length, key: keys[0], keys: [keys[0], ...others], term: termNamed.get(name) };
  }

  function parts(tokens) {
    const found = [];
    let others = ""; // what lies between names; the browser finds the Chinese words in it
    const addOthers = () => {
      for (const { segment: word } of chinese.segment(others)) {
        const key = Words.key(word);
        if (key) found.push({ key, keys: [key], filler: FILLERS.has(word) });
      }
      others = "";
    };
    for (let at = 0; at < tokens.length; ) {
      const name = leadingName(tokens.slice(at));
      const { word } = tokens[at];
      if (name) {
        addOthers();
        found.push(name);
      } else others += /\p{sc=Han}/u.test(word) ? word : ` ${word} `;
      at += name?.length ?? 1;
    }
    addOthers();
    const meant = found.filter(({ filler }) => !filler);
    return meant.length ? meant : found;
  }

  // The term that the parts spell, in any mix of synonyms.
  function spelled(parts) {
    if (parts.length === 1 && parts[0].term) return parts[0].term;
    const whole = new RegExp(`^${parts.map(({ keys }) => `(?:${keys.join("|")})`).join("")}$`);
    const name = [...termNamed.keys()].find((key) => whole.test(key));
    if (name) return termNamed.get(name);
    if (parts.length > 1 && GENERIC.includes(parts.at(-1).key)) return spelled(parts.slice(0, -1));
  }

  // A term whose name begins with the parts, unless another section teaches such a term too, or the
  // book mostly means something else: "Platt" is Platt scaling, but "training" is no training error.
  function begun(parts) {
    const start = Words.pattern([join(parts, "key")]);
    const uses = (pattern) => prose.match(pattern)?.length ?? 0;
    const terms = INDEX.terms.filter(({ names }) => names.some((n) => !Words.line(n).search(start)));
    if (!terms.length || terms.some(({ section }) => section !== terms[0].section)) return;
    if (5 * uses(Words.pattern(terms[0].names.map(Words.key))) >= uses(start)) return terms[0];
  }

  // An unfinished word of the book, or a term's word with one slip of the keyboard.
  function corrected(token) {
    const { word } = token;
    if (word.length < 3 || bookWords.has(word) || FILLERS.has(word)) return token;
    const shortened = (text) => [text, ...[...text].map((_, i) => text.slice(0, i) + text.slice(i + 1))];
    const slips = new Set(word.length > 5 ? shortened(word) : []);
    const meant =
      [...termWords, ...bookWords].find((other) => other.startsWith(word)) ??
      [...termWords].find((other) => shortened(other).some((one) => slips.has(one)));
    return meant ? Words.tokens(meant)[0] : token;
  }

  return { parts, term: (parts) => spelled(parts) ?? begun(parts), corrected };
})();
