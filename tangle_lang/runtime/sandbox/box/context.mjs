// Runs inside a plain script's context, so that all which the script can touch is made there.

import { call, trackLines } from "./calling.mjs";
import { settings } from "./host.mjs";
import { formatLikeNode, writeError, writeOutput } from "./pipes.mjs";
import { useRunClock, useSeed } from "./repeatable.mjs";
import { removeSurplus } from "./surplus.mjs";

const printer = (write) => (...values) => write(formatLikeNode(values) + "\n");

// Gives the function that calls the script.
export function prepareContext(json) {
  Object.assign(settings, JSON.parse(json));
  for (const name of ["log", "info", "debug"]) console[name] = printer(writeOutput);
  for (const name of ["warn", "error"]) console[name] = printer(writeError);
  removeSurplus(settings.surplus);
  useRunClock(settings.now);
  useSeed(settings.seed);
  trackLines();
  return (script) => call(script, settings.input);
}
