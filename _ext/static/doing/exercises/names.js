// Which definitions a piece of Python needs.

import { pythonLanguage } from "@codemirror/lang-python";

const parse = (code) => pythonLanguage.parser.parse(code);

function variablesIn(code) {
  const names = [];
  parse(code).iterate({
    enter({ name, from, to }) {
      if (name === "VariableName") names.push(code.slice(from, to));
    },
  });
  return names;
}

// The names of the functions, classes, variables and imports at the top level.
export function definedIn(code) {
  const { topNode } = parse(code);
  const named = (kind) => topNode.getChildren(kind).map((node) => node.getChildren("VariableName"));
  const nodes = ["FunctionDefinition", "ClassDefinition", "AssignStatement"]
    .flatMap(named)
    .flatMap((names) => names.slice(0, 1))
    .concat(named("ImportStatement").flat());
  return nodes.map(({ from, to }) => code.slice(from, to));
}

// `definitions` holds code by name. These are the names that `code` uses, directly or through each
// other, in their order there.
export function used(definitions, code) {
  const found = new Set();
  const search = (text) => {
    for (const name of variablesIn(text)) {
      if (!Object.hasOwn(definitions, name) || found.has(name)) continue;
      found.add(name);
      search(definitions[name]);
    }
  };
  search(code);
  return Object.keys(definitions).filter((name) => found.has(name));
}
