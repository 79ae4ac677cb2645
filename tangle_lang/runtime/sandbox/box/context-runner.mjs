// The main module of a worker that runs plain scripts, which use only the language itself, the
// state and the Hub. Each gets a new context, with globals and modules of its own, in a tenth of
// the time that a worker takes to start.

import vm from "node:vm";
import { describe, report } from "./calling.mjs";
import { pause } from "./event-loop.mjs";
import { settings, tell } from "./host.mjs";
import * as pipes from "./pipes.mjs";

// What one script leaves for the garbage collector must not count against the next one's limit.
const MAX_LEFTOVER_BYTES = 160 * 2 ** 20;
const sources = new Map();
let thrown; // The first error of the current call.

function sourceOf(url) {
  if (!sources.has(url)) sources.set(url, Deno.readTextFileSync(new URL(url)));
  return sources.get(url);
}

function newModule(identifier, context) {
  if (identifier !== import.meta.resolve("./pipes.mjs")) {
    const code = identifier === settings.url ? settings.code : sourceOf(identifier);
    return new vm.SourceTextModule(code, { context, identifier });
  }
  const fill = () => Object.entries(pipes).forEach((entry) => module.setExport(...entry));
  const module = new vm.SyntheticModule(Object.keys(pipes), fill, { context, identifier });
  return module;
}

// Gives a function that links a module, and what it imports, in one new context.
function newLinker() {
  const context = vm.createContext(vm.constants.DONT_CONTEXTIFY);
  const modules = new Map();
  function moduleAt(url) {
    if (!modules.has(url)) modules.set(url, newModule(url, context));
    return modules.get(url);
  }
  return async (url) => {
    await moduleAt(url).link((name, { identifier }) => moduleAt(new URL(name, identifier).href));
    return moduleAt(url);
  };
}

async function exportsOf(module) {
  await module.evaluate();
  return { exports: module.namespace };
}

// Gives the output as JSON, or nothing if the script has thrown or is stuck.
async function runScript(job) {
  const link = newLinker();
  const { exports: setup } = await exportsOf(await link(import.meta.resolve("./context.mjs")));
  const call = setup.prepareContext(JSON.stringify(job));
  tell("start");
  const script = await link(settings.url);
  let output;
  // Nothing handles a rejection here, so it arrives in order with those of the script.
  exportsOf(script).then(async ({ exports }) => (output = await call(exports)));
  await pause(0); // A plain script has no timers or I/O, so it has by now done all that it can.
  return output;
}

addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  thrown ??= describe(event.reason);
});

addEventListener("message", async ({ data: job }) => {
  Object.assign(settings, job);
  thrown = undefined;
  const output = await runScript(job).catch((error) => void (thrown ??= describe(error)));
  const isReusable = Deno.memoryUsage().rss < MAX_LEFTOVER_BYTES;
  if (thrown) report("throw", isReusable, ...thrown);
  else if (output === undefined) report("stuck", isReusable);
  else report("return", isReusable, output);
  postMessage(null);
});
