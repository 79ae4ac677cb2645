/** Calls the `tangle-lang` command in the background. */

import { execFile } from "node:child_process";
import * as path from "node:path";
import * as vscode from "vscode";
import { findProgram } from "./program";

export interface Outcome {
  succeeded: boolean;
  /** Whether it did all of its job, although it may have found faults. */
  finished: boolean;
  output: string;
  /** What it wrote to standard error, or why it could not start. */
  complaint: string;
}

const MOST_BYTES = 256 * 1024 * 1024;
const lifetime = new AbortController();

export function call(
  args: string[],
  cwd: string,
  cancellation?: vscode.CancellationToken,
): Promise<Outcome> {
  const program = findProgram();
  if (!program) {
    return Promise.resolve({
      succeeded: false,
      finished: false,
      output: "",
      complaint: "tangle-lang was not found",
    });
  }
  const { signal } = lifetime;
  const options = { cwd, maxBuffer: MOST_BYTES, signal, killSignal: "SIGINT" as const };
  return new Promise((resolve) => {
    const child = execFile(program, args, options, (error, output, errors) => {
      listener?.dispose();
      const complaint = errors.trim() || (error?.message ?? "");
      resolve({ succeeded: !error, finished: !error || error.code === 1, output, complaint });
    });
    const listener = cancellation?.onCancellationRequested(() => child.kill("SIGINT"));
  });
}

/** Gives the folder to call the command in, and the name that a file or folder has from there. */
export function placeOf(target: string): { cwd: string; name: string } {
  const folder = vscode.workspace.getWorkspaceFolder(vscode.Uri.file(target));
  const cwd = folder?.uri.fsPath ?? path.dirname(target);
  return { cwd, name: path.relative(cwd, target) || "." };
}

/** Interrupts every call that is under way, so that none outlives the extension. */
export function interruptCalls(): void {
  lifetime.abort();
}
