/** Runs a workflow in a terminal, where the timeline has colours and questions can be answered. */

import * as fs from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";
import { Inspection, takeTraces } from "./inspection";
import { explainMissingProgram, findProgram } from "./program";
import type { Case } from "./report";
import { type CaseChoice, caseChoices, INSPECT } from "./runs";
import { save } from "./saving";
import { newScratchFile } from "./scratch";
import type { Server } from "./server";

const REPLAY = "tangle.replay";
/**
 * VS Code takes a quick exit with a status other than 0 for a program that failed to launch.
 * On a busy machine, it also drops the output that it has not read when the program ends.
 */
const FOR_THE_TERMINAL = ["--exit-zero", "--await-terminal"];

interface Request {
  title: string;
  /** A workflow, or a test file that names one. */
  file: string;
  options: string[];
  scenario?: unknown;
  /** Whether it is played only to be inspected, so that the graph opens. */
  isForGraph?: boolean;
}

export class Runner implements vscode.Disposable {
  private readonly ended = new vscode.EventEmitter<Inspection>();
  private readonly listeners: vscode.Disposable[];
  private active: { execution: vscode.TaskExecution; ended: Promise<void> } | undefined;
  private started: Promise<void> = Promise.resolve();
  private processId: number | undefined;

  /** Fires with the run that has just ended. */
  readonly onDidEnd = this.ended.event;

  constructor(private readonly server: Server) {
    this.listeners = [
      vscode.commands.registerCommand(REPLAY, async (uri: string, run: Request) => {
        await this.start(await vscode.workspace.openTextDocument(vscode.Uri.parse(uri)), run);
      }),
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
    const plain: CaseChoice = { label: "Run", description: "and answer its questions" };
    const cases = await caseChoices(document.fileName);
    const choice = cases.length
      ? await vscode.window.showQuickPick([plain, ...cases], { placeHolder: "Choose what to run" })
      : plain;
    const asked = { title: "", file: document.fileName, options: [] };
    if (choice) await this.start(document, choice.found ? caseRequest(choice.found) : asked);
  }

  async runTo(document: vscode.TextDocument, step: string): Promise<void> {
    const options = [`--to=${step}`];
    await this.start(document, { title: `to ${step}`, file: document.fileName, options });
  }

  /** Plays the run behind a finding. It asks nothing, since an answer would make it another run. */
  async play(document: vscode.TextDocument, title: string, scenario: unknown): Promise<void> {
    const run = { title, file: document.fileName, options: ["--no-input"], scenario };
    await this.start(document, { ...run, isForGraph: true });
  }

  /** VS Code keeps a terminal's process alive across a reload, where it would wait for ever. */
  dispose(): void {
    try {
      if (this.processId) process.kill(this.processId);
    } catch {
      // It has just ended.
    }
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

  /** Starts take turns, so that each finds the run that it replaces. */
  private start(document: vscode.TextDocument, run: Request): Promise<void> {
    const launch = () => this.launch(document, run);
    return (this.started = this.started.then(launch, launch));
  }

  private async launch(document: vscode.TextDocument, run: Request): Promise<void> {
    const program = (await this.isReady(document)) && findProgram();
    if (!program) return;
    this.active?.execution.terminate();
    await this.active?.ended;
    const traces = newScratchFile(".json");
    const options = [...run.options, ...FOR_THE_TERMINAL, `--trace=${traces}`];
    if (run.scenario) options.push(`--scenario=${scenarioFile(run.scenario)}`);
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
    const focus = !run.isForGraph;
    task.presentationOptions = { clear: true, echo: false, focus, showReuseMessage: false };
    const ended = endOfOurTask().then(() => {
      this.active = undefined;
      const [trace] = takeTraces(traces, cwd); // An interrupted run leaves none.
      if (!trace) return;
      const title = run.title ? `latest run (${run.title})` : "latest run";
      const rerun = { command: REPLAY, arguments: [document.uri.toString(), run] };
      const inspection = new Inspection({ title, trace, rerun });
      this.ended.fire(inspection);
      if (run.isForGraph) void vscode.commands.executeCommand(INSPECT, inspection);
    });
    this.active = { execution: await vscode.tasks.executeTask(task), ended };
  }
}

/** VS Code expands `${…}` in a task's arguments and has no escape, so such a case goes by line. */
function caseRequest({ file, name, line }: Case): Request {
  return { title: name, file, options: [`--case=${name.includes("${") ? `:${line}` : name}`] };
}

function scenarioFile(scenario: unknown): string {
  const file = newScratchFile(".scenario.yml");
  fs.writeFileSync(file, JSON.stringify(scenario));
  return file;
}

function isOurs({ task }: vscode.TaskExecution): boolean {
  return task.definition.type === "tangle";
}

function endOfOurTask(): Promise<void> {
  return new Promise((resolve) => {
    const listener = vscode.tasks.onDidEndTask(({ execution }) => {
      if (!isOurs(execution)) return;
      listener.dispose();
      resolve();
    });
  });
}
