/** Calls the `tangle-lang` command in the background. */

import { execFile } from "node:child_process";
import type * as vscode from "vscode";
import { findProgram } from "./program";

export interface Outcome {
  succeeded: boolean;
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
      output: "",
      complaint: "tangle-lang was not found",
    });
  }
  const { signal } = lifetime;
  const options = { cwd, maxBuffer: MOST_BYTES, signal, killSignal: "SIGINT" as const };
  return new Promise((resolve) => {
    const child = execFile(program, args, options, (error, output, errors) => {
      listener?.dispose();
      resolve({ succeeded: !error, output, complaint: errors.trim() || (error?.message ?? "") });
    });
    const listener = cancellation?.onCancellationRequested(() => child.kill("SIGINT"));
  });
}

/** Interrupts every call that is under way, so that none outlives the extension. */
export function interruptCalls(): void {
  lifetime.abort();
}
