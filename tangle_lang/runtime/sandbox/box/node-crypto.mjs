// Stands in for `node:crypto`, with the common random values drawn from the call's seed.

import { Buffer } from "node:buffer";
import crypto from "node:crypto";
import { getRandomValues, randomUUID } from "./repeatable.mjs";

function randomBytes(size, callback) {
  const bytes = getRandomValues(Buffer.alloc(size));
  return callback ? queueMicrotask(() => callback(null, bytes)) : bytes;
}

export * from "node:crypto";
export { randomBytes, randomUUID };
export default Object.assign(crypto, { randomBytes, randomUUID });
