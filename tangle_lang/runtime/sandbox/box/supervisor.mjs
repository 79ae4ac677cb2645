// Deno's main thread. It runs one script at a time, each in a new worker with a folder of its own.
// A worker has its own heap, globals and modules, and starts in a quarter of a process's time.

import { stripTypeScriptTypes } from "node:module";
import { fileURLToPath } from "node:url";
import { readMessage, tell } from "./host.mjs";
import { surplusOver } from "./surplus.mjs";

const MAX_MEMORY_BYTES = 2 ** 30;
const home = Deno.cwd();
const { token, nodeMembers } = readMessage();
const surplus = surplusOver(nodeMembers);
const modules = [...Deno.readDirSync(import.meta.dirname)].map((entry) => beside(entry.name));

function beside(name) {
  return fileURLToPath(new URL(name, import.meta.url));
}

// Makes a worker that can write only to its own box, and read only that and its code.
function prepare(number) {
  const box = fileURLToPath(new URL("../box-" + number, import.meta.url));
  const code = beside("src-" + number);
  Deno.mkdirSync(box);
  Deno.mkdirSync(code);
  const permissions = { read: [box, code, ...modules], write: [box], net: "inherit" };
  const worker = new Worker(new URL("runner.mjs", import.meta.url), {
    type: "module",
    deno: { permissions },
  });
  const ended = new Promise((resolve) => (worker.onmessage = resolve));
  return { worker, ended, box, code, url: new URL(`src-${number}/index.mjs`, import.meta.url) };
}

// Deno would compile a `.mts` file, and so accept what Node refuses. Stripping keeps every position.
function start({ worker, box, url }, { source, ...settings }) {
  try {
    Deno.writeTextFileSync(url, stripTypeScriptTypes(source));
  } catch (error) {
    settings.refusal = error.message;
  }
  Deno.chdir(box);
  worker.postMessage({ ...settings, box, url: url.href, surplus });
}

function clearAway({ worker, box, code }) {
  worker.terminate();
  Deno.chdir(home);
  for (const folder of [box, code]) Deno.removeSync(folder, { recursive: true });
}

setInterval(() => {
  if (Deno.memoryUsage().rss < MAX_MEMORY_BYTES) return;
  console.error("out of memory");
  Deno.exit(1);
}, 20);

let next = prepare(0);
for (let number = 1; ; number++) {
  tell("ready", token);
  const job = readMessage();
  if (!job) break;
  const call = next;
  start(call, job);
  // The next worker starts while this one runs, once there is reason to expect another call.
  next = number > 1 ? prepare(number) : null;
  await call.ended;
  clearAway(call);
  next ??= prepare(number);
}

// The interpreter has gone, and may not have had the chance to clean up.
try {
  Deno.removeSync(home, { recursive: true });
} finally {
  Deno.exit(0);
}
