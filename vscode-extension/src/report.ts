/** Calls `tangle-lang test`, and describes the JSON that it prints. Lines count from 1. */

import * as path from "node:path";
import type * as vscode from "vscode";
import { call, placeOf } from "./command";
import { takeTraces } from "./inspection";
import { newScratchFile } from "./scratch";
import type { Trace } from "./trace";

export interface Case {
  file: string;
  name: string;
  line: number;
  /** A `pin` is one that has lost its case. */
  kind: "case" | "property" | "pin";
  /** In seconds. This and what follows are absent from a listing. */
  duration?: number;
  failures?: Failure[];
  /** What the terminal says of the runs that failed. */
  explanation?: string;
  /** The pin's text as it is stored, and as it would be now. */
  pin?: { old: string; new: string };
}

export interface Failure {
  message: string;
  help?: string | null;
  expected: unknown;
  actual: unknown;
  line: number;
  isOfPin?: boolean;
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
  /** The workflows that the cases run, with their children. */
  coverage: { file: string }[];
  traces: Trace[];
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
  { stop, isTraced }: { stop?: vscode.CancellationToken; isTraced?: boolean } = {},
): Promise<Report> {
  const { cwd, name } = placeOf(target);
  const trace = isTraced && newScratchFile(".json");
  const args = ["test", "--format=json", ...options, ...(trace ? [`--trace=${trace}`] : [])];
  const { succeeded, output, complaint } = await call([...args, "--", name], cwd, stop);
  const absolute = <T extends { file: string }>(each: T) => ({
    ...each,
    file: path.resolve(cwd, each.file),
  });
  try {
    const { files, cases, diagnostics, coverage } = JSON.parse(output) as Report;
    return {
      files: files.map((f) => ({
        ...absolute(f),
        workflow: f.workflow && path.resolve(cwd, f.workflow),
      })),
      cases: cases.map(absolute),
      diagnostics: diagnostics.map((d) => ({ ...absolute(d), test: path.resolve(cwd, d.test) })),
      coverage: coverage.map(absolute),
      traces: trace ? takeTraces(trace, cwd) : [],
      complaint: succeeded ? undefined : complaint,
    };
  } catch {
    const message = complaint || "tangle-lang printed no report; it may need an upgrade";
    const problem = { file: target, test: target, line: 1, message };
    const nothing = { cases: [], coverage: [], traces: [] };
    return { ...nothing, files: [{ file: target }], diagnostics: [problem], complaint: message };
  }
}
