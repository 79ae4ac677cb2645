// The run's clock and seeded randomness, so that the same run gives the same result.

import { elapsedMs } from "./pipes.mjs";

let skippedMs = 0;

export const advanceClock = (ms) => (skippedMs += ms);

// The clock moves in whole seconds: a quick script repeats exactly, and a slow one still ends.
export function useRunClock(startedAt) {
  const started = elapsedMs();
  const now = () => startedAt + skippedMs + Math.floor((elapsedMs() - started) / 1000) * 1000;
  Date.now = now;
  globalThis.Date = Date.prototype.constructor = new Proxy(Date, {
    construct: (real, values, as) => Reflect.construct(real, values.length ? values : [now()], as),
    apply: (real) => new real(now()).toString(),
  });

  const formats = Intl.DateTimeFormat.prototype;
  const { formatToParts } = formats;
  const { get } = Object.getOwnPropertyDescriptor(formats, "format");
  formats.formatToParts = function (date = now()) {
    return formatToParts.call(this, date);
  };
  Object.defineProperty(formats, "format", {
    get() {
      const format = get.call(this);
      return (date = now()) => format(date);
    },
  });
}

let state;

// Deno's own `--seed` is for a whole process, and each call has a seed of its own.
export function useSeed(seed) {
  state = seed;
  Math.random = random;
}

// A counter, scrambled by the finalizer of MurmurHash3.
function next32() {
  let bits = (state = (state + 0x9e3779b9) | 0);
  bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return (bits ^ (bits >>> 16)) >>> 0;
}

function random() {
  return (next32() * 2 ** 21 + (next32() >>> 11)) / 2 ** 53;
}

export function getRandomValues(array) {
  const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
  for (let index = 0; index < bytes.length; index++) bytes[index] = next32();
  return array;
}

export function randomUUID() {
  const digit = (place) => (place === "x" ? next32() % 16 : 8 + (next32() % 4)).toString(16);
  return "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx".replace(/[xy]/g, digit);
}
