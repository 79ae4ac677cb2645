/** The markup of the graph's page. It may load our script and style sheets, and nothing else. */

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";

export function loadPage(
  webview: vscode.Webview,
  root: vscode.Uri,
  kind: "workflow" | "fleet",
): void {
  const localResourceRoots = ["dist", "media"].map((name) => vscode.Uri.joinPath(root, name));
  const url = (file: string) => webview.asWebviewUri(vscode.Uri.joinPath(root, file)).toString();
  const sought = kind === "fleet" ? "a workflow" : "a step";
  const nonce = randomUUID();
  const policy = `default-src 'none'; base-uri 'none'; script-src 'nonce-${nonce}'; style-src 'nonce-${nonce}'`;
  webview.options = { enableScripts: true, enableForms: false, localResourceRoots };
  webview.html = `<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta http-equiv="Content-Security-Policy" content="${policy}">
  <link rel="stylesheet" nonce="${nonce}" href="${url("media/graph.css")}">
  <link rel="stylesheet" nonce="${nonce}" href="${url("media/inspector.css")}">
</head>
<body class="${kind}">
  <nav>
    <input id="search" type="search" placeholder="Find" aria-label="Find ${sought}">
    <output id="matches"></output>
    <button id="run" title="Choose a run or a test case to inspect"></button>
    <select id="runs" aria-label="The case's runs"></select>
    <button id="close" aria-label="Close the run" title="Close the run">&times;</button>
    <button id="out" aria-label="Zoom out">&minus;</button>
    <button id="fit">Fit</button>
    <button id="in" aria-label="Zoom in">+</button>
  </nav>
  <header id="outcome" role="status"></header>
  <p id="notice" role="status"></p>
  <div id="panes">
    <main id="frame" tabindex="0"></main>
    <div id="sash"></div>
    <aside aria-label="Run inspector">
      <div id="controls">
        <button id="back" aria-label="Step back" title="Step back (,)">&larr;</button>
        <button id="forward" aria-label="Step forward" title="Step forward (.)">&rarr;</button>
        <select id="visits" aria-label="The run's visits"></select>
      </div>
      <div id="summary"></div>
      <div id="moment" tabindex="0"></div>
    </aside>
  </div>
  <script nonce="${nonce}" src="${url("dist/graph.js")}"></script>
</body>
</html>`;
}

export function theme(): "light" | "dark" {
  const { Dark, HighContrast } = vscode.ColorThemeKind;
  return [Dark, HighContrast].includes(vscode.window.activeColorTheme.kind) ? "dark" : "light";
}
