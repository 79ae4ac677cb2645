// The way to the interpreter: a marked line on standard error, and a reply on standard input.

import { readLine, writeError } from "./pipes.mjs";

const { stringify, parse } = JSON;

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

export function failure(code, message) {
  const text = message.startsWith(code) ? message : code + ": " + message;
  return Object.assign(new Error(text), { code });
}

// Gives null when the interpreter has gone.
export const readMessage = () => parse(readLine());
