/** Calls `tangle-lang test`, and describes the JSON that it prints. Lines count from 1. */

import { execFile } from "node:child_process";
import * as path from "node:path";
import type * as vscode from "vscode";

export interface Case {
  file: string;
  name: string;
  line: number;
  /** In seconds. This and `failures` are absent from a listing. */
  duration?: number;
  failures?: { message: string; expected: unknown; actual: unknown; line: number }[];
}

export interface Report {
  cases: Case[];
  /** The errors that kept cases from running. */
  diagnostics: { file: string; line: number; message: string }[];
}

const MOST_BYTES = 256 * 1024 * 1024;

/** `files` are absolute. If the program prints no report, its complaint is the one diagnostic. */
export function report(
  program: string,
  files: [string, ...string[]],
  options: string[],
  cancellation?: vscode.CancellationToken,
): Promise<Report> {
  const command = ["test", "--format=json", ...options, "--", ...files];
  const settings = { cwd: path.dirname(files[0]), maxBuffer: MOST_BYTES };
  return new Promise((resolve) => {
    const child = execFile(program, command, settings, (error, output, complaint) => {
      listener?.dispose();
      try {
        resolve(JSON.parse(output) as Report);
      } catch {
        const message = complaint.trim() || (error?.message ?? "tangle-lang printed no report");
        resolve({ cases: [], diagnostics: [{ file: files[0], line: 1, message }] });
      }
    });
    const listener = cancellation?.onCancellationRequested(() => child.kill("SIGINT"));
  });
}
