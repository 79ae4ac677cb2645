// Lets a trial skip a script's waits. When only timers are left, the clock jumps to the next one.

import { isIdle, pause, wrapLazyGlobal } from "./event-loop.mjs";
import { advanceClock } from "./repeatable.mjs";

const NEVER = 2 ** 31 - 1;
const waits = new Map(); // By a timer's id: when it is due, what it then does, and its period.
let skipped = 0;
let limit = 0;
let onLate;
let skipping; // A promise, while there are waits.

export const hasWaits = () => waits.size > 0;

// `whenLate` is called in place of a timer that is due after the limit.
export function skipWaits(limitMs, whenLate) {
  [limit, onLate] = [limitMs, whenLate];
  for (const name of ["clearTimeout", "clearInterval"]) {
    wrapLazyGlobal(name, (clear) => (timer) => (waits.delete(Number(timer)), clear(timer)));
  }
  skipTimers("setTimeout", false);
  skipTimers("setInterval", true);
}

// As in a run, a script that has ended gets some more time, but not for its intervals.
export async function finishWaits(graceMs) {
  for (const [id, { period }] of waits) if (period) waits.delete(id);
  [limit, onLate] = [skipped + graceMs, () => waits.clear()];
  await skipping;
}

function skipTimers(name, repeats) {
  wrapLazyGlobal(name, (real) =>
    new Proxy(real, {
      apply(_, self, [task, delay, ...values]) {
        const timer = real(task, NEVER).unref();
        const length = Math.max(Math.trunc(Number(delay)) || 0, 1);
        const run = () => task.apply(timer, values);
        waits.set(Number(timer), { timer, run, due: skipped + length, period: repeats && length });
        skipping ??= skipWhileIdle();
        return timer;
      },
    }));
}

async function skipWhileIdle() {
  for (await pause(1); hasWaits(); await pause(1)) {
    if (!isIdle()) continue;
    const next = [...waits.values()].reduce((a, b) => (b.due < a.due ? b : a));
    if (next.due > limit) onLate();
    else fire(next);
  }
  skipping = undefined;
}

function fire(wait) {
  advanceClock(wait.due - skipped);
  skipped = wait.due;
  if (wait.period) wait.due += wait.period;
  else clearTimeout(wait.timer);
  queueMicrotask(wait.run); // What it throws is then uncaught, as from a real timer.
}
