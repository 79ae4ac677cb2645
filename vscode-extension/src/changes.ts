/** Tells when a file's text changes, in the editor or on disk, and only once for each change. */

import * as fs from "node:fs";
import * as vscode from "vscode";
import { RELEVANT } from "./saving";

export class Changes implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  /** By path: a file as it was when it was written with a text that is no news. */
  private readonly known = new Map<string, string | undefined>();
  private readonly listeners: vscode.Disposable[];

  readonly onDidChange = this.changed.event;

  constructor(watcher: vscode.FileSystemWatcher) {
    this.listeners = [
      watcher.onDidChange((uri) => {
        const stamp = this.known.get(uri.fsPath);
        if (!stamp || stamp !== stampOf(uri.fsPath)) this.tell(uri);
      }),
      watcher.onDidDelete(this.tell),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (contentChanges.length) this.tell(document.uri);
      }),
      vscode.workspace.onDidSaveTextDocument(({ uri }) => {
        this.acknowledge(uri.fsPath);
      }),
    ];
  }

  /** Passes over a write, of which the watcher may tell only after the next results are in. */
  acknowledge(file: string): void {
    if (RELEVANT.test(file)) this.known.set(file, stampOf(file));
  }

  dispose(): void {
    vscode.Disposable.from(...this.listeners).dispose();
  }

  private readonly tell = (uri: vscode.Uri): void => {
    if (uri.scheme === "file" && RELEVANT.test(uri.fsPath)) this.changed.fire(uri);
  };
}

function stampOf(file: string): string | undefined {
  try {
    const { ctimeMs, size, ino } = fs.statSync(file);
    return [ctimeMs, size, ino].join();
  } catch {
    return undefined;
  }
}
