// Stands in for `node:fs/promises`, with the changes that `node-fs.mjs` makes.

import fs from "./node-fs.mjs";

export * from "node:fs/promises";
export const { cp } = fs.promises;
export default fs.promises;
