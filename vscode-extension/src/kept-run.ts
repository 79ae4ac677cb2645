/** Keeps the run that is shown in the workspace's storage, so that a reload can bring it back. */

import * as fs from "node:fs";
import * as path from "node:path";
import type * as vscode from "vscode";
import type { Played } from "./inspection";

export class KeptRun {
  private readonly file: string | undefined;
  /** Null until it is known what the file holds. */
  private kept: Played | undefined | null = null;

  /** A window with no folder has no storage, and keeps nothing. */
  constructor(storage: vscode.Uri | undefined) {
    this.file = storage && path.join(storage.fsPath, "shown-run.json");
  }

  keep(played: Played | undefined): void {
    if (!this.file || played === this.kept) return;
    this.kept = played;
    try {
      fs.rmSync(this.file, { force: true });
      fs.mkdirSync(path.dirname(this.file), { recursive: true });
      if (played) fs.writeFileSync(this.file, JSON.stringify(played), { mode: 0o600 });
    } catch {
      // The run is shown all the same, until the next reload.
    }
  }

  read(): Played | undefined {
    try {
      return (this.kept = JSON.parse(fs.readFileSync(this.file ?? "", "utf8")) as Played);
    } catch {
      return undefined;
    }
  }
}
