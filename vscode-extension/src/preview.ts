/** The live graph: one panel that follows the active workflow and its edits. */

import { randomUUID } from "node:crypto";
import * as path from "node:path";
import * as vscode from "vscode";
import type { FromPage, ToPage } from "./messages";
import type { Graph, Server } from "./server";

const PAUSE_MS = 150;

export class Preview implements vscode.Disposable {
  private panel: vscode.WebviewPanel | undefined;
  private document: vscode.TextDocument | undefined;
  private places: Graph["places"];
  private timer: NodeJS.Timeout | undefined;
  private drawing: Promise<void> | undefined;
  private readonly listeners: vscode.Disposable[];

  constructor(
    private readonly server: Server,
    private readonly root: vscode.Uri,
  ) {
    this.listeners = [
      server.onDidChange(this.schedule),
      vscode.window.onDidChangeActiveColorTheme(this.schedule),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (document === this.document) this.schedule();
      }),
      // The server's findings also change with the project's settings.
      vscode.languages.onDidChangeDiagnostics(({ uris }) => {
        if (uris.some((uri) => uri.path === this.document?.uri.path)) this.schedule();
      }),
    ];
  }

  show(document: vscode.TextDocument): void {
    this.panel ??= this.createPanel();
    this.panel.reveal(undefined, true);
    this.follow(document);
  }

  follow(document: vscode.TextDocument): void {
    if (!this.panel) return;
    this.document = document;
    this.panel.title = `Graph of ${path.basename(document.fileName)}`;
    this.schedule();
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.panel?.dispose();
    vscode.Disposable.from(...this.listeners).dispose();
  }

  /** Draws once typing pauses, and never while another drawing is on its way. */
  private readonly schedule = (): void => {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      if (this.drawing) this.schedule();
      else this.drawing = this.draw().finally(() => (this.drawing = undefined));
    }, PAUSE_MS);
  };

  private async draw(): Promise<void> {
    const document = this.document;
    if (!document || document.isClosed || !this.panel?.visible) return;
    const graph = await this.server.graph(document, isDark() ? "dark" : "light");
    if (document !== this.document) return;
    this.places = graph?.places;
    const notice = this.server.isRunning
      ? "This file is not a Tangle workflow."
      : "The language server is not running.";
    const message: ToPage = graph?.svg ? { svg: graph.svg } : { notice: graph?.problem ?? notice };
    await this.panel.webview.postMessage(message);
  }

  private async reveal(id: string): Promise<void> {
    const place = this.places?.[id];
    if (!place || !this.document) return;
    const { start, end } = place;
    const selection = new vscode.Range(start.line, start.character, end.line, end.character);
    const showing = vscode.window.visibleTextEditors.find((e) => e.document === this.document);
    const viewColumn = showing?.viewColumn ?? vscode.ViewColumn.One;
    await vscode.window.showTextDocument(this.document.uri, { selection, viewColumn });
  }

  private createPanel(): vscode.WebviewPanel {
    const folders = ["dist", "media"].map((name) => vscode.Uri.joinPath(this.root, name));
    const panel = vscode.window.createWebviewPanel(
      "tangle.graph",
      "Graph",
      { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
      { enableScripts: true, enableForms: false, localResourceRoots: folders },
    );
    panel.webview.html = page(panel.webview, this.root);
    panel.webview.onDidReceiveMessage(async (message: FromPage) => {
      if (message.type === "ready") this.schedule();
      else await this.reveal(message.id);
    });
    panel.onDidDispose(() => (this.panel = this.document = undefined));
    return panel;
  }
}

function isDark(): boolean {
  const { Dark, HighContrast } = vscode.ColorThemeKind;
  return [Dark, HighContrast].includes(vscode.window.activeColorTheme.kind);
}

/** It may load our one script and style sheet, and nothing else. */
function page(webview: vscode.Webview, root: vscode.Uri): string {
  const url = (file: string) => webview.asWebviewUri(vscode.Uri.joinPath(root, file)).toString();
  const nonce = randomUUID();
  const policy = `default-src 'none'; base-uri 'none'; script-src 'nonce-${nonce}'; style-src 'nonce-${nonce}'`;
  return `<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta http-equiv="Content-Security-Policy" content="${policy}">
  <link rel="stylesheet" nonce="${nonce}" href="${url("media/graph.css")}">
</head>
<body>
  <nav>
    <button id="out" aria-label="Zoom out">&minus;</button>
    <button id="fit">Fit</button>
    <button id="in" aria-label="Zoom in">+</button>
  </nav>
  <main id="picture"></main>
  <script nonce="${nonce}" src="${url("dist/graph.js")}"></script>
</body>
</html>`;
}
