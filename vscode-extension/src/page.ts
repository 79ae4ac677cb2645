/** The markup of the graph's page. It may load our one script and style sheet, and nothing else. */

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";

export function loadPage(webview: vscode.Webview, root: vscode.Uri): void {
  const localResourceRoots = ["dist", "media"].map((name) => vscode.Uri.joinPath(root, name));
  const url = (file: string) => webview.asWebviewUri(vscode.Uri.joinPath(root, file)).toString();
  const nonce = randomUUID();
  const policy = `default-src 'none'; base-uri 'none'; script-src 'nonce-${nonce}'; style-src 'nonce-${nonce}'`;
  webview.options = { enableScripts: true, enableForms: false, localResourceRoots };
  webview.html = `<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta http-equiv="Content-Security-Policy" content="${policy}">
  <link rel="stylesheet" nonce="${nonce}" href="${url("media/graph.css")}">
</head>
<body>
  <nav>
    <input id="search" type="search" placeholder="Find a step" aria-label="Find a step">
    <output id="matches"></output>
    <button id="run" title="Show the path of a run or a test case"></button>
    <button id="out" aria-label="Zoom out">&minus;</button>
    <button id="fit">Fit</button>
    <button id="in" aria-label="Zoom in">+</button>
  </nav>
  <p id="notice" role="status"></p>
  <main id="frame" tabindex="0"></main>
  <script nonce="${nonce}" src="${url("dist/graph.js")}"></script>
</body>
</html>`;
}
