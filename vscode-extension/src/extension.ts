/** Connects the parts. All knowledge of the language is in the `tangle-lang` program. */

import * as vscode from "vscode";
import { Preview } from "./preview";
import { explainMissingProgram, findProgram } from "./program";
import { lenses, runWorkflow } from "./run";
import { Server } from "./server";
import { Tests } from "./tests";

let server: Server | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const running = (server = new Server());
  const preview = new Preview(running, context.extensionUri);
  const tests = new Tests();
  let hasExplained = false;

  async function followEditor(): Promise<void> {
    const document = vscode.window.activeTextEditor?.document;
    if (!document) return;
    if (!hasExplained && looksLikeWorkflow(document) && !findProgram()) {
      hasExplained = true;
      void explainMissingProgram();
    }
    const isWorkflow = await running.isWorkflow(document);
    if (document !== vscode.window.activeTextEditor?.document) return;
    await vscode.commands.executeCommand("setContext", "tangle.isWorkflow", isWorkflow);
    if (isWorkflow) preview.follow(document);
  }

  async function restart(): Promise<void> {
    await Promise.all([running.restart(), tests.discover()]);
  }

  async function restartOrExplain(): Promise<void> {
    await restart();
    if (!findProgram()) void explainMissingProgram();
  }

  context.subscriptions.push(
    preview,
    tests,
    vscode.commands.registerCommand("tangle.restart", restartOrExplain),
    documentCommand("tangle.run", runWorkflow),
    documentCommand("tangle.showGraph", async (document) => {
      if (findProgram()) preview.show(document);
      else await explainMissingProgram();
    }),
    vscode.languages.registerCodeLensProvider("yaml", lenses(running)),
    running.onDidChange(followEditor),
    vscode.window.onDidChangeActiveTextEditor(followEditor),
    vscode.workspace.onDidSaveTextDocument(followEditor),
    vscode.workspace.onDidGrantWorkspaceTrust(restart),
    vscode.workspace.onDidChangeConfiguration(async (event) => {
      if (event.affectsConfiguration("tangle.path")) await restartOrExplain();
    }),
  );
  await restart();
}

export async function deactivate(): Promise<void> {
  await server?.stop();
}

/** A command on the document that a lens or a menu names, or else on the active one. */
function documentCommand(name: string, act: (document: vscode.TextDocument) => Promise<void>) {
  return vscode.commands.registerCommand(name, async (uri?: vscode.Uri) => {
    const target = uri ?? vscode.window.activeTextEditor?.document.uri;
    if (target) await act(await vscode.workspace.openTextDocument(target));
  });
}

/** A guess for when there is no server to ask, so that other YAML never brings up a message. */
function looksLikeWorkflow(document: vscode.TextDocument): boolean {
  if (document.languageId !== "yaml") return false;
  const text = document.getText();
  const isNamedSo = /\/\.tangle\/workflows\/|\.tangle\.ya?ml$/.test(document.uri.path);
  return isNamedSo || (/^do:/m.test(text) && /^on:/m.test(text));
}
