// Calls functions of svmlib. Python runs in a worker, so that the page stays usable, and is loaded
// on the first call.

export class Unavailable extends Error {}
export class Stopped extends Error {}

let worker = null;
let ready = false;
let calls = []; // the worker answers them in this order

export const isReady = () => ready;

// `name` is a function's full name, and `keywords` and the result are JSON. `listener` may have
// `started()`, and `printed(text)`, which gets null when the rest of the output is left out.
export function call(name, keywords, listener = {}) {
  worker ??= start();
  const message = { name, keywords: JSON.stringify(keywords) };
  if (ready) worker.postMessage(message);
  return new Promise((resolve, reject) => calls.push({ message, resolve, reject, ...listener }));
}

// Like stop(), but a download goes on.
export function abandon() {
  if (ready) stop();
  else for (const { reject } of calls.splice(0)) reject(new Stopped());
}

// Interrupting Python needs HTTP headers that GitHub Pages cannot send, so the worker is replaced.
export function stop() {
  const wasReady = ready;
  end(new Stopped());
  if (wasReady) worker = start();
}

function start() {
  const started = new Worker(new URL("python-worker.js", import.meta.url), { type: "module" });
  const receive = {
    ready() {
      ready = true;
      for (const { message } of calls) started.postMessage(message);
    },
    started: () => calls[0].started?.(),
    printed: (text) => calls[0]?.printed?.(text),
    returned: (json) => calls.shift().resolve(JSON.parse(json)),
    raised: (message) => calls.shift().reject(new Error(message)),
    died: (message) => end(ready ? new Error(message) : new Unavailable(message)),
  };
  started.onmessage = ({ data }) => started === worker && receive[data.kind](data.value);
  started.onerror = (event) => {
    event.preventDefault();
    if (started === worker) receive.died(event.message);
  };
  return started;
}

function end(reason) {
  worker?.terminate();
  for (const { reject } of calls) reject(reason);
  [worker, ready, calls] = [null, false, []];
}
