// The box in which a reader types: CodeMirror, set up for a few lines of Python.

import * as commands from "@codemirror/commands";
import { python } from "@codemirror/lang-python";
import * as language from "@codemirror/language";
import { StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";

const markError = StateEffect.define();
const errorLine = StateField.define({
  create: () => Decoration.none,
  update(marks, { docChanged, effects, newDoc }) {
    const number = effects.find((effect) => effect.is(markError))?.value;
    if (number === undefined) return docChanged ? Decoration.none : marks;
    if (number < 1 || number > newDoc.lines) return Decoration.none;
    return Decoration.set(Decoration.line({ class: "error-line" }).range(newDoc.line(number).from));
  },
  provide: (field) => EditorView.decorations.from(field),
});

// Python objects to non-breaking spaces and to tabs among spaces, and a reader cannot see either.
const withPlainSpaces = (text) =>
  text.replaceAll("\u00a0", " ").replace(/^[ \t]+/gm, (indent) => indent.replaceAll("\t", "    "));

export function codeBox({ code, label, onChange, onSubmit }) {
  // Tab indents only after a key or a click in the box, so that tabbing through the page passes it.
  let editing = false;
  const view = new EditorView({
    doc: code,
    extensions: [
      python(),
      language.indentUnit.of("    "),
      language.indentOnInput(),
      language.bracketMatching(),
      language.syntaxHighlighting(classHighlighter),
      lineNumbers(),
      commands.history(),
      errorLine,
      keymap.of([
        ...["Shift-Enter", "Mod-Enter"].map((key) => ({ key, run: () => (onSubmit(), true) })),
        {
          key: "Tab",
          run: () => editing && commands.indentMore(view),
          shift: () => editing && commands.indentLess(view),
        },
        ...commands.defaultKeymap,
        ...commands.historyKeymap,
      ]),
      EditorView.clipboardInputFilter.of(withPlainSpaces),
      EditorView.contentAttributes.of({ "aria-label": label }),
      EditorView.updateListener.of((update) => update.docChanged && onChange()),
    ],
  });
  view.dom.addEventListener("pointerdown", () => (editing = true));
  view.dom.addEventListener("focusout", () => (editing = false));
  view.dom.addEventListener("keydown", (event) => {
    if (!["Tab", "Shift"].includes(event.key)) editing = event.key !== "Escape";
    event.stopPropagation(); // Sphinx takes "/" for the key that opens the search
  });
  return {
    dom: view.dom,
    get code() {
      return view.state.doc.toString();
    },
    set code(insert) {
      view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert } });
    },
    focus: () => view.focus(),
    markError: (number) => view.dispatch({ effects: markError.of(number) }),
  };
}
