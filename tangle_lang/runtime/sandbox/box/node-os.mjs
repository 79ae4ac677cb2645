// Stands in for `node:os`. The sandbox tells nothing of the real machine, so this makes one up.

import os from "node:os";
import { settings } from "./host.mjs";

const GIB = 2 ** 30;
const TIMES = { user: 0, nice: 0, sys: 0, idle: 0, irq: 0 };

const machine = {
  homedir: () => settings.box,
  tmpdir: () => settings.box,
  hostname: () => "sandbox",
  release: () => "6.0.0",
  version: () => "sandbox",
  uptime: () => 1,
  loadavg: () => [0, 0, 0],
  totalmem: () => GIB,
  freemem: () => GIB / 2,
  cpus: () => [{ model: "sandbox", speed: 1000, times: { ...TIMES } }],
  networkInterfaces: () => ({}),
  userInfo: () => ({ uid: 1000, gid: 1000, username: "sandbox", homedir: settings.box, shell: null }),
};

export * from "node:os";
export const { homedir, tmpdir, hostname, release, version, uptime, loadavg } = machine;
export const { totalmem, freemem, cpus, networkInterfaces, userInfo } = machine;
export default Object.assign(os, machine);
