/** Temporary files, which go when the extension does. */

import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import * as path from "node:path";

let folder: string | undefined;

export function newScratchFile(ending: string): string {
  folder ??= fs.mkdtempSync(path.join(tmpdir(), "tangle-runs-"));
  return path.join(folder, randomUUID() + ending);
}

export function removeScratchFiles(): void {
  if (folder) fs.rmSync(folder, { recursive: true, force: true });
}
