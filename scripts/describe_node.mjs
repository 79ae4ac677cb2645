// Prints the globals and built-in modules of the Node that runs it. To refresh the checker's table:
//
//     node --no-warnings scripts/describe_node.mjs > tangle_lang/scripts/node22.json

import { builtinModules } from "node:module";

const PREFIXED_ONLY = ["node:sea", "node:sqlite", "node:test", "node:test/reporters"];
const GROWING = `Array Array.prototype ArrayBuffer.prototype Atomics DataView.prototype
  Date.prototype Error Intl Iterator Iterator.prototype JSON Map Map.prototype Math Object Promise
  RegExp Set.prototype String.prototype Uint8Array Uint8Array.prototype WeakMap.prototype`;

const line = (names) => names.sort().join(" ");
const members = { globalThis: line(Object.getOwnPropertyNames(globalThis)) };
for (const path of GROWING.split(/\s+/)) {
  const object = path.split(".").reduce((owner, name) => owner[name], globalThis);
  members[path] = line(Object.getOwnPropertyNames(object));
}

const modules = {};
for (const name of [...builtinModules, ...PREFIXED_ONLY]) {
  modules[name] = line(Object.keys(await import(name)));
}

console.log(JSON.stringify({ version: process.version, members, modules }, null, 1));
