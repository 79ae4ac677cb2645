/** Connects the parts. All knowledge of the language is in the `tangle-lang` program. */

import * as vscode from "vscode";
import { Changes } from "./changes";
import { interruptCalls } from "./command";
import { followScripts } from "./comments";
import { showRunValues } from "./hover";
import type { Inspection } from "./inspection";
import { KeptRun } from "./kept-run";
import { lenses } from "./lenses";
import { Preview } from "./preview";
import { explainMissingProgram, findProgram } from "./program";
import { Runner } from "./runner";
import { INSPECT, INSPECT_CASE, inspectCase } from "./runs";
import { removeScratchFiles } from "./scratch";
import { searchCommands } from "./searches";
import { Server, SHOW_RUN, type ShownRun, stepAt } from "./server";
import { Tests } from "./tests";
import { Workflows } from "./workflows";

let server: Server | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const running = (server = new Server());
  const workflows = new Workflows(running);
  const preview = new Preview(running, context.extensionUri, new KeptRun(context.storageUri));
  const runner = new Runner(running);
  const watcher = vscode.workspace.createFileSystemWatcher("**/*");
  const changes = new Changes(watcher);
  const tests = new Tests(watcher, changes);

  async function restart(): Promise<void> {
    await Promise.all([running.restart(), tests.discover()]);
  }

  async function restartOrExplain(): Promise<void> {
    await restart();
    if (!findProgram()) void explainMissingProgram();
  }

  context.subscriptions.push(
    workflows,
    followScripts(),
    preview,
    runner,
    watcher,
    changes,
    tests,
    ...runCommands(running, runner),
    ...graphCommands(preview),
    ...searchCommands(running, context.extensionUri, changes),
    showRunValues(preview.runOf, preview.onDidShowRun),
    vscode.commands.registerCommand("tangle.restart", restartOrExplain),
    vscode.languages.registerCodeLensProvider("yaml", lenses(running)),
    workflows.onDidActivate((uri) => {
      preview.follow(uri);
    }),
    runner.onDidEnd((run) => {
      preview.showLatestRun(run);
    }),
    tests.onDidRunCase((run) => {
      preview.showRun(run);
    }),
    vscode.workspace.onDidGrantWorkspaceTrust(restart),
    vscode.workspace.onDidChangeConfiguration(async (event) => {
      if (event.affectsConfiguration("tangle.path")) await restartOrExplain();
    }),
  );
  void tests.discover();
  await running.restart();
}

export async function deactivate(): Promise<void> {
  interruptCalls();
  removeScratchFiles();
  await server?.stop();
}

function runCommands(running: Server, runner: Runner): vscode.Disposable[] {
  return [
    documentCommand("tangle.run", (document) => runner.run(document)),
    documentCommand("tangle.runToStep", async (document, named) => {
      const step = typeof named === "string" ? named : await pickStep(running, document);
      if (step) await runner.runTo(document, step);
    }),
    vscode.commands.registerCommand(SHOW_RUN, async ({ uri, title, scenario }: ShownRun) => {
      const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(uri));
      await runner.play(document, title, scenario);
    }),
  ];
}

function graphCommands(preview: Preview): vscode.Disposable[] {
  return [
    documentCommand("tangle.showGraph", async ({ uri }) => {
      if (findProgram()) preview.show(uri);
      else await explainMissingProgram();
    }),
    vscode.commands.registerCommand(INSPECT, (run: Inspection) => preview.inspect(run)),
    vscode.commands.registerCommand(INSPECT_CASE, inspectCase),
  ];
}

/** A command on the document that a lens or a menu names, or else on the active one. */
function documentCommand(
  name: string,
  act: (document: vscode.TextDocument, argument: unknown) => Promise<void>,
) {
  return vscode.commands.registerCommand(name, async (uri?: vscode.Uri, argument?: unknown) => {
    const target = uri ?? vscode.window.activeTextEditor?.document.uri;
    if (target) await act(await vscode.workspace.openTextDocument(target), argument);
  });
}

/** The step at the cursor, or else one that the user picks. */
async function pickStep(running: Server, document: vscode.TextDocument) {
  const steps = await running.steps(document);
  const editor = vscode.window.activeTextEditor;
  const atCursor = editor?.document === document && stepAt(steps, editor.selection.active);
  const ids = steps.map(({ id }) => id);
  return atCursor ? atCursor.id : vscode.window.showQuickPick(ids, { placeHolder: "Run to" });
}
