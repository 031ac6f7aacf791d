// The reader's work, kept in the browser under each exercise's label, which all languages share.
// A record has the `code`, the code that last `passed`, the `earlier` versions that a button
// replaced, and its `program` and `place` in the downloaded file.

import { element } from "../dom.js";

const PREFIX = "svmlib-work:";
const unsaved = new Map(); // what the browser refused to store

function stored(label) {
  try {
    return JSON.parse(localStorage.getItem(PREFIX + label));
  } catch {
    return null;
  }
}

export const load = (label) => unsaved.get(label) ?? stored(label);

// Returns whether the record will survive a reload.
export function save(label, record) {
  try {
    localStorage.setItem(PREFIX + label, JSON.stringify(record));
    unsaved.delete(label);
  } catch {
    unsaved.set(label, record);
  }
  return !unsaved.has(label);
}

// The work may change in another tab, or on a page from which the reader comes back.
export function onChangeElsewhere(listener) {
  addEventListener("storage", listener);
  addEventListener("pageshow", listener);
}

function labels() {
  try {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
    return keys.map((key) => key.slice(PREFIX.length));
  } catch {
    return [];
  }
}

export function download() {
  const programs = [...new Set([...labels(), ...unsaved.keys()])]
    .map(load)
    .filter((record) => record?.program)
    .sort((first, second) => first.place.localeCompare(second.place))
    .map((record) => record.program);
  const heading = "# My work in From Margins to Probabilities. It runs where svmlib is installed.";
  const file = new Blob([[heading, ...programs].join("\n\n\n") + "\n"], { type: "text/x-python" });
  element("a", { href: URL.createObjectURL(file), download: "my_work.py" }).click();
}
