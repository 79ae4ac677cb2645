// A worker's main module. It prepares the script's surroundings, calls it, and says how it ended.

import { drain, watchEventLoop } from "./event-loop.mjs";
import { endLog, settings, tell } from "./host.mjs";
import { imitateNode } from "./like-node.mjs";
import { useRunClock, useSeed } from "./repeatable.mjs";

const { postMessage, close } = globalThis;
const { stringify } = JSON;
let nodeProcess; // It is loaded only for a script that names it, since that is slow.
let output; // The returned value, as JSON.
let isReusable = false;

function end(name, ...values) {
  endLog();
  tell(name, isReusable, ...values);
  postMessage(null);
  close();
  for (;;); // `close` stops the thread at its next check, and no more of the script may run.
}

function exit(status) {
  if (status || output === undefined) end("exit", Number(status));
  end("return", output);
}

function fail(error) {
  const text = error instanceof Error ? error.name + ": " + error.message : Deno.inspect(error);
  end("throw", text, String(error?.stack ?? text));
}

async function failOnceQuiet(error) {
  isReusable = await drain(0);
  fail(error);
}

function onUncaught(type, nodeEvent, errorOf) {
  addEventListener(type, (event) => {
    if (!nodeProcess?.listenerCount(nodeEvent)) fail(errorOf(event));
  });
}

async function callScript() {
  if (settings.refusal) throw new SyntaxError(settings.refusal);
  // Deno lets a static import read any file, but holds a computed one to the read permission.
  const script = await import(settings.url);
  const run = typeof script.default === "function" ? script.default : script.run;
  if (typeof run !== "function") {
    throw new Error("the module must export a default function, or one named `run`");
  }
  output = stringify(await run(settings.input)) ?? "null";
  // Node goes on until its work is done, so what the script left running can still fail it.
  isReusable = await drain(settings.graceMs);
  nodeProcess?.emit("exit", nodeProcess.exitCode ?? 0);
  exit(nodeProcess?.exitCode ?? 0);
}

async function main({ data }) {
  Object.assign(settings, data);
  onUncaught("error", "uncaughtException", (event) => event.error);
  onUncaught("unhandledrejection", "unhandledRejection", (event) => event.reason);
  await watchEventLoop(() => end("stuck"));
  nodeProcess = imitateNode(exit);
  useRunClock(settings.now);
  useSeed(settings.seed);
  tell("start");
  callScript().catch(failOnceQuiet);
}

addEventListener("message", main, { once: true });
