// The main module of a worker that runs one script, with all of Node's API around it.

import { call, describe, loading, report, trackLines } from "./calling.mjs";
import { drain, pause, watchEventLoop } from "./event-loop.mjs";
import { settings, tell } from "./host.mjs";
import { imitateNode } from "./like-node.mjs";
import { useRunClock, useSeed } from "./repeatable.mjs";
import { finishWaits, hasWaits, skipWaits } from "./skipping.mjs";

const REENTER_EVERY_MS = 500;
const { postMessage, close } = globalThis;
let nodeProcess; // It is loaded only for a script that names it, since that is slow.
let output; // The returned value, as JSON.
let isReusable = false;
let entries = 0;

function end(name, ...values) {
  report(name, isReusable, ...values);
  postMessage(null);
  close();
  for (;;); // `close` stops the thread at its next check, and no more of the script may run.
}

function exit(status) {
  if (status || output === undefined) end("exit", Number(status));
  end("return", output);
}

function fail(error) {
  end("throw", ...describe(error));
}

async function failOnceQuiet(error) {
  isReusable = !hasWaits() && (await drain(0));
  fail(error);
}

function onUncaught(type, nodeEvent, errorOf) {
  addEventListener(type, (event) => {
    if (!nodeProcess?.listenerCount(nodeEvent)) fail(errorOf(event));
  });
}

// Starts the script's top level the first time, and after that throws what it has thrown since.
// Deno lets a static import read any file, but holds all under a computed one to the permissions.
async function enter() {
  const url = new URL("entry.mjs?" + entries++, import.meta.url);
  await import(url.href).catch((error) => error === null || Promise.reject(error));
}

async function importScript() {
  for (;;) {
    await enter();
    const loaded = await Promise.race([loading.promise, pause(REENTER_EVERY_MS)]);
    if (loaded) return loaded;
  }
}

async function callScript() {
  if (settings.refusal) throw new SyntaxError(settings.refusal);
  const { script } = await importScript();
  output = await call(script, settings.input);
  // Node goes on until its work is done, so what the script left running can still fail it.
  await finishWaits(settings.graceMs);
  isReusable = await drain(settings.graceMs);
  for (const event of ["beforeExit", "exit"]) nodeProcess?.emit(event, nodeProcess.exitCode ?? 0);
  exit(nodeProcess?.exitCode ?? 0);
}

async function main({ data }) {
  Object.assign(settings, data);
  onUncaught("error", "uncaughtException", (event) => event.error);
  onUncaught("unhandledrejection", "unhandledRejection", (event) => event.reason);
  await watchEventLoop(() => enter().then(() => end("stuck"), fail), hasWaits);
  if (settings.skippableMs) skipWaits(settings.skippableMs, () => end("late"));
  nodeProcess = imitateNode(exit);
  useRunClock(settings.now);
  useSeed(settings.seed);
  trackLines();
  tell("start");
  callScript().catch(failOnceQuiet);
}

addEventListener("message", main, { once: true });
