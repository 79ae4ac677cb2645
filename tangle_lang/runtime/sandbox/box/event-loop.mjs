// Tells when a script has nothing left to wait for, which is when Node's process would end.
// A worker has no public way to learn that, so this module uses Deno's internals.

const { core } = Deno[Deno.internal];
const CHECK_EVERY_MS = 50;
const timers = [];
let ownWait; // The worker always waits for a message, which must not count as the script's work.

// Unlike `setTimeout`, this timer is not work, and does not load Deno's Node layer.
export const pause = (ms) => new Promise((resolve) => core.createSystemTimer(resolve, ms, false));

function isIdleWithout(wait) {
  core.unrefOpPromise(wait);
  const isIdle = !core.eventLoopHasMoreWork();
  core.refOpPromise(wait);
  return isIdle;
}

export const isIdle = () => isIdleWithout(ownWait);

// Call this before the script starts. `onStuck` is called if the script comes to wait for nothing.
export async function watchEventLoop(onStuck, isWaiting) {
  await pause(1);
  ownWait = [0, 1, 2, 3].map((id) => ({ [core.promiseIdSymbol]: id })).find(isIdleWithout);
  if (!ownWait) throw new Error("this version of Deno is not supported");
  noteTimers("setTimeout", (delay) => delay);
  noteTimers("setInterval", () => Infinity);
  watch(onStuck, isWaiting);
}

async function watch(onStuck, isWaiting) {
  for (let idleChecks = 0; idleChecks < 3; ) {
    await pause(CHECK_EVERY_MS);
    idleChecks = isIdle() && !isWaiting() ? idleChecks + 1 : 0;
  }
  onStuck();
}

// Waits for the work that can end within the limit, and says whether all of it did.
export async function drain(limitMs) {
  const deadline = performance.now() + limitMs;
  do {
    for (const { timer, due } of timers.splice(0)) if (due > deadline) timer.unref();
    await pause(1);
    if (isIdle()) return true;
  } while (performance.now() < deadline);
  return false;
}

function noteTimers(name, lengthOf) {
  wrapLazyGlobal(name, (real) =>
    new Proxy(real, {
      apply(_, self, values) {
        const timer = Reflect.apply(real, self, values);
        const length = lengthOf(values[1]);
        if (length > CHECK_EVERY_MS) timers.push({ timer, due: performance.now() + length });
        return timer;
      },
    }));
}

// Deno loads some globals on first use. This wraps one without loading it.
export function wrapLazyGlobal(name, wrap) {
  const real = Object.getOwnPropertyDescriptor(globalThis, name);
  const set = (value) => Object.defineProperty(globalThis, name, { value, writable: true })[name];
  const get = () => set(wrap(real.get ? real.get.call(globalThis) : real.value));
  Object.defineProperty(globalThis, name, { get, set });
}

// Deno's Node layer needs the name `Deno`. As a lexical global, it is no longer on `globalThis`.
export function hideDeno() {
  core.evalContext("const Deno = globalThis.Deno; delete globalThis.Deno;", import.meta.url);
}
