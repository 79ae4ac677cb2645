/** A trace that is being looked at, and the user's place in it. */

import { createHash } from "node:crypto";
import * as fs from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";
import type { Move, RunView } from "./messages";
import { AT_TRIGGER, type Run, type Trace, type Visit } from "./trace";

/** What was played. It is plain data, so that it can be kept across a reload. */
export interface Played {
  title: string;
  trace: Trace;
  /** The command that plays the same again, on the files as they are by then. */
  rerun: { command: string; arguments: unknown[] };
}

export class Inspection {
  readonly run: Run;
  private readonly trace: Trace;

  constructor(
    readonly played: Played,
    private readonly runIndex = played.trace.start,
    readonly position = played.trace.runs[runIndex]?.start ?? AT_TRIGGER,
  ) {
    this.trace = played.trace;
    this.run = this.trace.runs[runIndex] as Run;
  }

  async rerun(): Promise<void> {
    const { rerun } = this.played;
    await vscode.commands.executeCommand(rerun.command, ...rerun.arguments);
  }

  get workflow(): vscode.Uri {
    return vscode.Uri.file(this.run.workflow);
  }

  get visit(): Visit | undefined {
    return this.run.visits[this.position];
  }

  moved(move: Move): Inspection {
    const { visits } = this.run;
    const to = (run: number, position?: number) => new Inspection(this.played, run, position);
    if ("run" in move) return to(move.run, move.position);
    const wanted = "by" in move ? this.position + move.by : move.position;
    return to(this.runIndex, Math.max(AT_TRIGGER, Math.min(wanted, visits.length - 1)));
  }

  /** Finds the visit that passes a test and is nearest: in this round, or else in the closest. */
  nearest(test: (visit: Visit) => boolean): number | undefined {
    const lap = this.visit?.lap ?? 0;
    const found = this.run.visits.flatMap((visit, at) =>
      test(visit) ? { at, laps: Math.abs(visit.lap - lap), far: Math.abs(at - this.position) } : [],
    );
    return found.sort((a, b) => a.laps - b.laps || a.far - b.far)[0]?.at;
  }

  /** Tells whether the workflow still has the text that ran, saved or not. */
  fits(document: vscode.TextDocument): boolean {
    return digest(document.getText()) === this.trace.digests[this.run.workflow];
  }

  view(): RunView {
    const { run, visit, runIndex, position } = this;
    const { status, ending, failures, notes, start } = run;
    return {
      title: this.played.title,
      changed: this.changedFiles().map((file) => path.basename(file)),
      runs: this.trace.runs.map((each, at) => ({
        label: this.labelOf(at),
        hasFailed: each.status === "failed" || each.failures.length > 0,
      })),
      run: runIndex,
      caller: this.callerOf(runIndex),
      outcome: { status, ending, failures, notes, start },
      visits: run.visits.map(({ step, box, status, round }) => ({ step, box, status, round })),
      position,
      visit,
      trigger: visit ? undefined : run.trigger,
      state: run.states[visit?.state ?? 0],
    };
  }

  private changedFiles(): string[] {
    const { digests } = this.trace;
    return Object.keys(digests).filter((file) => digest(textOf(file)) !== digests[file]);
  }

  private labelOf(index: number): string {
    const [caller, own] = [this.callerOf(index), this.trace.runs[index]?.label ?? ""];
    return caller ? `${this.labelOf(caller.run)} › ${own}` : own;
  }

  /** Finds the visit that started a child's run. */
  private callerOf(index: number): RunView["caller"] {
    for (let run = index - 1; run >= 0; run--) {
      const visits = this.trace.runs[run]?.visits ?? [];
      const position = visits.findIndex(({ calls }) => calls.some(({ child }) => child === index));
      if (position >= 0) return { run, position };
    }
    return undefined;
  }
}

/** Reads and deletes the file that a command has written. `cwd` is where the command ran. */
export function takeTraces(file: string, cwd: string): Trace[] {
  if (!fs.existsSync(file)) return [];
  const { traces } = JSON.parse(fs.readFileSync(file, "utf8")) as { traces: Trace[] };
  fs.rmSync(file);
  // The command sees its folder with links resolved, and the editor does not.
  const real = fs.realpathSync(cwd);
  const asOpened = (name: string) => {
    const opened = path.resolve(cwd, path.relative(real, name));
    return fs.existsSync(opened) ? opened : name;
  };
  return traces.map((trace) => ({
    ...trace,
    digests: Object.fromEntries(Object.entries(trace.digests).map(([k, v]) => [asOpened(k), v])),
    runs: trace.runs.map((run) => ({ ...run, workflow: asOpened(run.workflow) })),
  }));
}

function textOf(file: string): string {
  const address = vscode.Uri.file(file).toString();
  const open = vscode.workspace.textDocuments.find(({ uri }) => uri.toString() === address);
  try {
    return open?.getText() ?? fs.readFileSync(file, "utf8");
  } catch {
    return "";
  }
}

function digest(text: string): string {
  const plain = text.replace(/^\uFEFF/, "").replaceAll(/\r\n?/g, "\n");
  return createHash("sha256").update(plain).digest("hex");
}
