// Stands in for `node:fs`, where Deno's permissions make a function differ from Node's.

import fs from "node:fs";
import { resolve } from "node:path";

const absolute = (path) => (typeof path === "string" ? resolve(path) : path);

// Deno cannot copy to a relative path unless it may read every folder.
function withAbsolutePaths(copy) {
  return (from, to, ...rest) => copy(absolute(from), absolute(to), ...rest);
}

export const cp = withAbsolutePaths(fs.cp);
export const cpSync = withAbsolutePaths(fs.cpSync);
fs.promises.cp = withAbsolutePaths(fs.promises.cp);

const realExistsSync = fs.existsSync;

// Node's never throws, so a file outside the box does not exist.
export function existsSync(path) {
  try {
    return realExistsSync(path);
  } catch {
    return false;
  }
}

export * from "node:fs";
export default Object.assign(fs, { cp, cpSync, existsSync });
