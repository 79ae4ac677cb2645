/** Calls `tangle-lang test`, and describes the JSON that it prints. Lines count from 1. */

import * as path from "node:path";
import * as vscode from "vscode";
import { call } from "./command";

export interface Case {
  file: string;
  name: string;
  line: number;
  kind: "case" | "property";
  /** In seconds. This and `failures` are absent from a listing. */
  duration?: number;
  failures?: {
    message: string;
    help?: string | null;
    expected: unknown;
    actual: unknown;
    line: number;
  }[];
}

export interface Problem {
  file: string;
  line: number;
  message: string;
  /** The test file that it kept from running. `file` may be that file's workflow. */
  test: string;
}

/** Its paths are absolute. */
export interface Report {
  files: { file: string; workflow?: string | null }[];
  cases: Case[];
  diagnostics: Problem[];
  /** Why the command failed, if it did. */
  complaint?: string;
}

/**
 * `target` is a folder, a test file or a workflow. If the command prints no report, as when the
 * configuration is broken, its complaint becomes a problem of `target`.
 */
export async function report(
  target: string,
  options: string[],
  cancellation?: vscode.CancellationToken,
): Promise<Report> {
  const folder = vscode.workspace.getWorkspaceFolder(vscode.Uri.file(target));
  const cwd = folder?.uri.fsPath ?? path.dirname(target);
  const args = ["test", "--format=json", ...options, "--", path.relative(cwd, target) || "."];
  const { succeeded, output, complaint } = await call(args, cwd, cancellation);
  const absolute = <T extends { file: string }>(each: T) => ({
    ...each,
    file: path.resolve(cwd, each.file),
  });
  try {
    const { files, cases, diagnostics } = JSON.parse(output) as Report;
    return {
      files: files.map((f) => ({
        ...absolute(f),
        workflow: f.workflow && path.resolve(cwd, f.workflow),
      })),
      cases: cases.map(absolute),
      diagnostics: diagnostics.map((d) => ({ ...absolute(d), test: path.resolve(cwd, d.test) })),
      complaint: succeeded ? undefined : complaint,
    };
  } catch {
    const message = complaint || "tangle-lang printed no report; it may need an upgrade";
    const problem = { file: target, test: target, line: 1, message };
    return { files: [{ file: target }], cases: [], diagnostics: [problem], complaint: message };
  }
}
