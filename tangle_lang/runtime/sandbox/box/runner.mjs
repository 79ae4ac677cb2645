// Prepares the script's surroundings, calls it, and reports how it ended.

import process from "node:process";
import { settings, tell } from "./host.mjs";

function fail(error) {
  const text = error instanceof Error ? error.name + ": " + error.message : Deno.inspect(error);
  tell("throw", explained(text), String(error?.stack ?? text));
  Deno.exit(1);
}

// Deno's advice names flags that a workflow's author cannot pass.
function explained(text) {
  if (/--no-npm|--no-remote|not a dependency|not prefixed with|not in import map/.test(text)) {
    return "a script here may import only `node:` modules and the bundled ones: " +
      (text.match(/"[^"]+"/)?.[0] ?? "a package");
  }
  return text
    .replace(/, run again with the --allow-\w+ flag/, ", which the sandbox does not give")
    .replace(/^TypeError: (?=SyntaxError)|\n +at file:.*$/g, "");
}

// The run's clock, moving in whole seconds: a quick script repeats exactly, and a slow one ends.
function useVirtualClock() {
  const started = performance.now();
  const now = () => settings.now + Math.floor((performance.now() - started) / 1000) * 1000;
  Date.now = now;
  globalThis.Date = new Proxy(Date, {
    construct: (real, values, as) => Reflect.construct(real, values.length ? values : [now()], as),
    apply: (real) => new real(now()).toString(),
  });
}

// Deno's permissions are the guard. This only says why a request is refused.
function explainRefusedFetches() {
  const realFetch = fetch;
  globalThis.fetch = async (resource, options) => {
    const { protocol, host, hostname } = new URL(resource?.url ?? resource);
    const isIn = (hosts) => hosts.includes(hostname) || hosts.includes(host);
    if (!protocol.startsWith("http") || isIn(settings.openHosts)) {
      return await realFetch(resource, options);
    }
    throw new TypeError(
      isIn(settings.declaredHosts ?? [])
        ? "scripts have no network; pass --allow-egress to reach " + hostname + ", or mock the step"
        : "HTTP 403: " + hostname + " is not in `egress.allowDomains`",
    );
  };
}

addEventListener("error", (event) => fail(event.error));
addEventListener("unhandledrejection", (event) => fail(event.reason));
Object.defineProperty(process, "env", { value: {} });
useVirtualClock();
explainRefusedFetches();

try {
  // Deno lets a static import read any file, but holds a computed one to the read permission.
  const script = await import(new URL("src/index.mts", import.meta.url).href);
  const run = typeof script.default === "function" ? script.default : script.run;
  if (typeof run !== "function") {
    throw new Error("the module must export a default function, or one named `run`");
  }
  tell("return", await run(settings.input));
  Deno.exit(0);
} catch (error) {
  fail(error);
}
