// How a script is called and its end is reported, in a worker and in a context alike.

import { settings, tell, underWay } from "./host.mjs";
import { writeOutput } from "./pipes.mjs";

const { stringify } = JSON;
const { isError } = Error;

// Gives a worker the script's exports.
export const loading = Promise.withResolvers();

// Gives the returned value as JSON.
export async function call(script, input) {
  const run = typeof script.default === "function" ? script.default : script.run;
  if (typeof run !== "function") {
    throw new Error("the module must export a default function, or one named `run`");
  }
  const output = stringify(await run(input)) ?? "null";
  for (const [name, stack] of underWay) tell("floating", name, stack);
  return output;
}

// Gives the script the function with which marked lines say that they have run.
export function trackLines() {
  const seen = new Set();
  const value = (line) => seen.has(line) || (seen.add(line), tell("line", line));
  if (settings.lineMarker) Object.defineProperty(globalThis, settings.lineMarker, { value });
}

export function describe(error) {
  const isNamed = isError(error) || error instanceof Error;
  const text = isNamed ? error.name + ": " + error.message : Deno.inspect(error);
  return [text, String(error?.stack ?? text)];
}

// Standard output outlives the call, so a mark shows where this call's log ends.
export function report(ending, isReusable, ...details) {
  writeOutput(settings.endOfLog);
  tell(ending, isReusable, ...details);
}
