// What stands under an editor: printed output, the verdict, and the lines of an error.
// All of it may come from the reader's code, so it is only ever inserted as text.

import { element } from "../dom.js";

export class Result {
  output = element("pre", { className: "printed", lang: "en" });
  message = element("div", { className: "message", role: "status" });
  dom = element("div", { className: "result" }, this.message, this.output);

  clear() {
    this.output.replaceChildren();
    this.say();
  }

  say(...sentences) {
    this.message.replaceChildren(...sentences.map((text) => element("p", {}, text)));
  }

  print(text) {
    this.output.append(text ?? `\n… ${_("The rest of the output is left out.")}`);
  }

  // `report` comes from svmlib.book.browser.run, and `name` is this editor's.
  show({ status, verdict, error }, name) {
    this.say();
    if (verdict) {
      const className = `verdict ${status === "correct" ? "correct" : ""}`;
      this.message.append(element("p", { className, lang: "en" }, verdict));
    }
    if (error) {
      const lines = error.lines.map((line) => {
        const place = _("Line {}").replace("{}", line.number);
        return `${line.name === name ? "" : `${line.name}, `}${place}:  ${line.text}`;
      });
      const text = [...lines, ...(verdict ? [] : [error.message])].join("\n");
      this.message.append(element("pre", { className: "error" }, text));
    }
    if (!verdict && !error && !this.output.textContent) {
      this.add(_("The code ran, and printed nothing."));
    }
  }

  add(sentence) {
    this.message.append(element("p", { className: "aside" }, sentence));
  }
}
