/** Runs a workflow in a terminal, where the timeline has colours and questions can be answered. */

import * as fs from "node:fs";
import { tmpdir } from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";
import { explainMissingProgram, findProgram } from "./program";
import { caseChoices, type Run, type RunChoice, scenarioRun, type WorkflowRun } from "./runs";
import { save } from "./saving";
import type { Server } from "./server";

export class Runner implements vscode.Disposable {
  private readonly ended = new vscode.EventEmitter<WorkflowRun>();
  private readonly listeners: vscode.Disposable[];
  private scratch: string | undefined;
  private active: { execution: vscode.TaskExecution; ended: Promise<void> } | undefined;
  private processId: number | undefined;

  /** Fires with a replay of the run that has just ended. */
  readonly onDidEnd = this.ended.event;

  constructor(private readonly server: Server) {
    this.listeners = [
      vscode.tasks.onDidStartTaskProcess(({ execution, processId }) => {
        if (isOurs(execution)) this.processId = processId;
      }),
      vscode.tasks.onDidEndTaskProcess(({ execution }) => {
        if (isOurs(execution)) this.processId = undefined;
      }),
    ];
  }

  /** Offers the workflow's test cases, if it has any, beside a plain run. */
  async run(document: vscode.TextDocument): Promise<void> {
    if (!(await this.isReady(document))) return;
    const run = { title: "", file: document.fileName, options: [] };
    const plain: RunChoice = { label: "Run", description: "and answer its questions", run };
    const cases = await caseChoices(document.fileName);
    const choice = cases.length
      ? await vscode.window.showQuickPick([plain, ...cases], { placeHolder: "Choose what to run" })
      : plain;
    if (choice?.run) await this.start(document, choice.run);
  }

  async runTo(document: vscode.TextDocument, step: string): Promise<void> {
    const run = { title: `to ${step}`, file: document.fileName, options: [`--to=${step}`] };
    if (await this.isReady(document)) await this.start(document, run);
  }

  async play(document: vscode.TextDocument, title: string, scenario: unknown): Promise<void> {
    if (!(await this.isReady(document))) return;
    const file = this.newScratchFile();
    fs.writeFileSync(file, JSON.stringify(scenario));
    await this.start(document, scenarioRun(title, document.fileName, file));
  }

  /** VS Code keeps a terminal's process alive across a reload, where it would wait for ever. */
  dispose(): void {
    try {
      if (this.processId) process.kill(this.processId);
    } catch {
      // It has just ended.
    }
    if (this.scratch) fs.rmSync(this.scratch, { recursive: true, force: true });
    vscode.Disposable.from(...this.listeners).dispose();
  }

  /** Saves the document, or says why it cannot run. */
  private async isReady(document: vscode.TextDocument): Promise<boolean> {
    if (!findProgram()) {
      void explainMissingProgram();
      return false;
    }
    const refusal = document.isUntitled
      ? "Save the workflow to a file, then run it."
      : !(await this.server.isWorkflow(document)) && "This file is not a Tangle workflow.";
    if (refusal) void vscode.window.showInformationMessage(refusal);
    return !refusal && save(document);
  }

  private async start(document: vscode.TextDocument, run: Run): Promise<void> {
    const program = findProgram();
    if (!program) return;
    this.active?.execution.terminate();
    await this.active?.ended;
    const record = this.newScratchFile();
    // VS Code takes a quick exit with any other status for a program that failed to launch.
    const options = [...run.options, "--exit-zero", `--record=${record}`];
    const cwd = path.dirname(run.file);
    const args = ["run", ...options, "--", path.basename(run.file)];
    const task = new vscode.Task(
      { type: "tangle", file: document.fileName },
      vscode.workspace.getWorkspaceFolder(document.uri) ?? vscode.TaskScope.Workspace,
      `run ${path.basename(document.fileName)}`,
      "tangle",
      new vscode.ProcessExecution(program, args, { cwd }),
      [],
    );
    task.presentationOptions = { clear: true, echo: false, focus: true, showReuseMessage: false };
    const ended = endOfOurTask().then((status) => {
      this.active = undefined;
      const title = run.title ? `latest run (${run.title})` : "latest run";
      const replay = scenarioRun(title, document.fileName, record);
      // The replay of an interrupted run would go on where the run did not.
      if (status === 0 && fs.existsSync(record))
        this.ended.fire({ workflow: document.uri, run: replay });
    });
    this.active = { execution: await vscode.tasks.executeTask(task), ended };
  }

  private newScratchFile(): string {
    this.scratch ??= fs.mkdtempSync(path.join(tmpdir(), "tangle-runs-"));
    return path.join(fs.mkdtempSync(this.scratch + path.sep), "run.scenario.yml");
  }
}

function isOurs({ task }: vscode.TaskExecution): boolean {
  return task.definition.type === "tangle";
}

/** Gives the exit status, if the task's process had one. */
function endOfOurTask(): Promise<number | undefined> {
  return new Promise((resolve) => {
    let status: number | undefined;
    const listeners = vscode.Disposable.from(
      vscode.tasks.onDidEndTaskProcess(({ execution, exitCode }) => {
        if (isOurs(execution)) status = exitCode;
      }),
      vscode.tasks.onDidEndTask(({ execution }) => {
        if (!isOurs(execution)) return;
        listeners.dispose();
        resolve(status);
      }),
    );
  });
}
