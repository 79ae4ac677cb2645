// Stands in for `node:child_process`. The sandbox refuses a subprocess anyway, and this says why.

import real from "node:child_process";
import { failure } from "./host.mjs";

function refuse() {
  throw failure("NO_SUBPROCESS", "a script cannot start a program here: mock this step");
}

const STARTERS = ["exec", "execFile", "execFileSync", "execSync", "fork", "spawn", "spawnSync"];
const starters = Object.fromEntries(STARTERS.map((name) => [name, refuse]));

export * from "node:child_process";
export const { exec, execFile, execFileSync, execSync, fork, spawn, spawnSync } = starters;
export default { ...real, ...starters };
