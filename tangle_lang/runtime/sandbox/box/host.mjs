// The way to the interpreter: a marked line on standard error, and a reply on standard input.

import { readLine, writeError } from "./pipes.mjs";

const { stringify, parse } = JSON;
const LATENCY_TICKS = 100;

// What the interpreter said about this call. The runner fills it in.
export const settings = {};

export function tell(name, ...values) {
  writeError("\0tangle:" + stringify([name, ...values]) + "\n");
}

export function ask(name, ...values) {
  tell(name, ...values);
  const reply = readMessage() ?? { code: "INTERRUPTED", message: "the run has ended" };
  if (reply.code) throw failure(reply.code, reply.message);
  return reply.value;
}

// The calls that the script has begun, and whose results have not yet reached it.
export const underWay = new Set();

// Does `work`, whose result comes late, as over a network. So a missing `await` shows.
export async function remotely(name, work) {
  const call = [name, new Error().stack];
  underWay.add(call);
  try {
    return await work((...values) => (tell("from", call[1]), ask(name, ...values)));
  } finally {
    for (let tick = 0; tick < LATENCY_TICKS; tick++) await null;
    underWay.delete(call);
  }
}

export const request = (name, ...values) => remotely(name, (send) => send(...values));

export function failure(code, message) {
  const text = message.startsWith(code) ? message : code + ": " + message;
  return Object.assign(new Error(text), { code });
}

// Gives null when the interpreter has gone.
export const readMessage = () => parse(readLine());
