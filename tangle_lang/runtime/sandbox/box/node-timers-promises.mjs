// Stands in for `node:timers/promises`, so that a trial can skip its waits too.

import timers from "node:timers/promises";
import { settings } from "./host.mjs";

const realWait = timers.setTimeout;

function wait(ms, value, options) {
  if (!settings.skippableMs || options) return realWait(ms, value, options);
  return new Promise((resolve) => setTimeout(resolve, ms, value));
}

export * from "node:timers/promises";
export { wait as setTimeout };
export default { ...timers, setTimeout: wait };
