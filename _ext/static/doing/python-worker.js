// Loads Pyodide, NumPy and svmlib, and then answers the calls of python.js.

import { loadPyodide } from "./vendor/python/pyodide.mjs";

const MOST_PRINTED = 20_000; // bytes for one call, so that a loop that prints cannot flood the page
const CALL = `
import json, pkgutil, sys
import svmlib

def call(name, keywords):
    try:
        result = pkgutil.resolve_name(name)(**json.loads(keywords))
        return json.dumps(result, allow_nan=False)
    finally:
        sys.__stdout__.flush()

call`;

const send = (kind, value) => postMessage({ kind, value });
const die = (error) => send("died", String(error));
const decoder = new TextDecoder();
let room = 0;

function write(bytes) {
  if (room >= 0) {
    send("printed", decoder.decode(bytes.slice(0, room), { stream: true }));
    room -= bytes.length;
    if (room < 0) send("printed", null);
  }
  return bytes.length;
}

async function download(path) {
  const response = await fetch(new URL(path, import.meta.url));
  if (!response.ok) throw new Error(`${response.url}: ${response.status}`);
  return response.arrayBuffer();
}

// If its WebAssembly does not arrive, Pyodide writes to the console and waits for ever.
const instantiate = WebAssembly.instantiateStreaming;
WebAssembly.instantiateStreaming = (...source) => instantiate(...source).catch(die);

async function load() {
  const [pyodide, ...archives] = await Promise.all([
    loadPyodide(),
    download("./vendor/python/numpy.whl"),
    download("svmlib.zip"),
  ]);
  const extractDir = pyodide.runPython("import sysconfig; sysconfig.get_path('purelib')");
  for (const archive of archives) pyodide.unpackArchive(archive, "zip", { extractDir });
  pyodide.setStdin({ error: true });
  pyodide.setStdout({ write, isatty: true }); // a terminal gets each line at once
  pyodide.setStderr({ write, isatty: true });
  const call = pyodide.runPython(CALL);
  send("ready");
  return call;
}

const loaded = load().catch(die);

onmessage = async ({ data }) => {
  const call = await loaded;
  room = MOST_PRINTED;
  send("started");
  try {
    send("returned", call(data.name, data.keywords));
  } catch (error) {
    if (error.name === "PythonError") send("raised", error.message);
    else die(error);
  }
};
