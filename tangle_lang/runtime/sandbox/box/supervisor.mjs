// Deno's main thread. It runs one script at a time: a plain one in a new context, and any other in
// a new worker with a folder of its own. A worker starts in a quarter of a process's time.

import { stripTypeScriptTypes } from "node:module";
import { fileURLToPath } from "node:url";
import { readMessage, tell } from "./host.mjs";
import { surplusOver } from "./surplus.mjs";

const home = Deno.cwd();
const { token, nodeMembers, maxMemoryBytes } = readMessage();
const interpreter = Deno.ppid;
const surplus = surplusOver(nodeMembers);
// Every script gets the same address, so Deno compiles one that it has seen only once.
const url = import.meta.resolve("./src/index.mjs");
const stripped = new Map();
let contexts; // The worker that runs the plain scripts.
let spare; // A worker for the next script that needs one.
let boxes = 0;

// A worker may read the modules, and has no permission but those that it is given.
function newWorker(main, { read = [], ...others } = {}) {
  const permissions = { read: [import.meta.dirname, ...read], ...others };
  return new Worker(new URL(main, import.meta.url), { type: "module", deno: { permissions } });
}

function newWorkerInBox() {
  const box = fileURLToPath(new URL("../box-" + boxes++, import.meta.url));
  Deno.mkdirSync(box);
  return { box, worker: newWorker("runner.mjs", { read: [box], write: [box], net: "inherit" }) };
}

// Deno would compile a `.mts` file, and so accept what Node refuses. Stripping keeps positions.
function strip(source) {
  try {
    if (!stripped.has(source)) stripped.set(source, stripTypeScriptTypes(source));
    return { code: stripped.get(source) };
  } catch (error) {
    return { code: "", refusal: error.message };
  }
}

function untilDone(worker, job) {
  worker.postMessage({ ...job, url, surplus });
  return new Promise((resolve) => (worker.onmessage = resolve));
}

async function runInWorker({ code, ...job }) {
  const { box, worker } = spare ?? newWorkerInBox();
  Deno.writeTextFileSync(new URL(url), code);
  Deno.chdir(box);
  const done = untilDone(worker, { ...job, box });
  // The next worker starts while this one runs, once there is reason to expect another call.
  spare = boxes > 1 ? newWorkerInBox() : null;
  await done;
  worker.terminate();
  Deno.chdir(home);
  Deno.removeSync(box, { recursive: true });
}

// The interpreter has gone, and may not have had the chance to clean up.
function leave() {
  try {
    Deno.removeSync(home, { recursive: true });
  } finally {
    Deno.exit(0);
  }
}

setInterval(() => {
  if (Deno.ppid !== interpreter) leave();
  if (Deno.memoryUsage().rss < maxMemoryBytes) return;
  console.error("out of memory");
  Deno.exit(1);
}, 20);

for (;;) {
  tell("ready", token);
  const { source, isPlain, ...settings } = readMessage() ?? leave();
  const job = { ...settings, ...strip(source) };
  if (isPlain && !job.refusal) await untilDone((contexts ??= newWorker("context-runner.mjs")), job);
  else await runInWorker(job);
}
