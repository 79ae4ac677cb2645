/** Keeps track of which open documents are workflows, so that menus appear on those alone. */

import * as vscode from "vscode";
import { explainMissingProgram, findProgram } from "./program";
import type { Server } from "./server";

const PAUSE_MS = 500;

export class Workflows implements vscode.Disposable {
  private readonly activated = new vscode.EventEmitter<vscode.Uri>();
  private readonly listeners: vscode.Disposable[];
  private timer: NodeJS.Timeout | undefined;
  private active: vscode.TextDocument | undefined;
  private hasExplained = false;

  /** Fires when a workflow has become the active document. */
  readonly onDidActivate = this.activated.event;

  constructor(private readonly server: Server) {
    this.listeners = [
      server.onDidChange(this.refresh),
      vscode.window.onDidChangeActiveTextEditor(this.refresh),
      vscode.window.onDidChangeVisibleTextEditors(this.refresh),
      // An empty file turns into a workflow as it is typed.
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (document.languageId !== "yaml" || document === this.active) return;
        clearTimeout(this.timer);
        this.timer = setTimeout(() => void this.refresh(), PAUSE_MS);
      }),
    ];
  }

  dispose(): void {
    clearTimeout(this.timer);
    vscode.Disposable.from(...this.listeners).dispose();
  }

  private readonly refresh = async (): Promise<void> => {
    const visible = vscode.window.visibleTextEditors.map(({ document }) => document);
    const verdicts = await Promise.all(visible.map(this.isWorkflow));
    const workflows = visible.filter((_, at) => verdicts[at]);
    // A menu's `resourcePath` is the first of these in a local window, and the second in a remote one.
    const paths = workflows.flatMap(({ uri }) => [uri.fsPath, uri.path]);
    await vscode.commands.executeCommand("setContext", "tangle.workflows", paths);
    const active = workflows.find((each) => each === vscode.window.activeTextEditor?.document);
    if (active && active !== this.active) this.activated.fire(active.uri);
    this.active = active;
    const current = vscode.window.activeTextEditor?.document;
    const needsProgram = active ?? (current && mayBeOurs(current));
    if (needsProgram && !this.hasExplained && !findProgram()) {
      this.hasExplained = true;
      void explainMissingProgram();
    }
  };

  private readonly isWorkflow = async (document: vscode.TextDocument): Promise<boolean> =>
    (await this.server.isWorkflow(document)) ||
    (!this.server.isRunning && looksLikeWorkflow(document));
}

/** A guess for when there is no server to ask, so that other YAML never brings up a message. */
function looksLikeWorkflow(document: vscode.TextDocument): boolean {
  if (document.languageId !== "yaml") return false;
  const text = document.getText();
  const isNamedSo = /\/\.tangle\/workflows\/|\.tangle\.ya?ml$/.test(document.uri.path);
  return isNamedSo || (/^do:/m.test(text) && /^on:/m.test(text));
}

/** Tells whether a file is a test of ours, or is new and so far has only the keys of a workflow. */
function mayBeOurs(document: vscode.TextDocument): boolean {
  if (document.languageId !== "yaml" || document.uri.path.includes("/.github/")) return false;
  const text = document.getText();
  const isTest = /^workflow:/m.test(text) && /^(cases|properties):/m.test(text);
  return isTest || !/^(?!(name|on|do):)[^\s#]/m.test(text);
}
