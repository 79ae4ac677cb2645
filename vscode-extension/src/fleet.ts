/** The picture of a folder's workflows and the links between them. A click opens a workflow. */

import * as path from "node:path";
import * as vscode from "vscode";
import { call, placeOf } from "./command";
import type { FromPage, Picture } from "./messages";
import { complain } from "./notices";
import { loadPage, theme } from "./page";

let latest: vscode.WebviewPanel | undefined;

/** Tells whether there is a picture. It is drawn again when a file is saved. */
export async function showFleet(folder: string, root: vscode.Uri): Promise<boolean> {
  const { cwd, name } = placeOf(folder);
  const draw = async (): Promise<Picture> => {
    const args = ["graph", "--format=svg", `--theme=${theme()}`, "--", name];
    const { succeeded, output, complaint } = await call(args, cwd);
    const drawn = succeeded ? { svg: output } : { notice: complaint };
    return { type: "picture", uri: vscode.Uri.file(folder).toString(), ...drawn };
  };
  let picture = await draw();
  if (picture.notice) return complain(picture.notice).then(() => false);
  latest?.dispose();
  const title = `Fleet of ${path.basename(folder)}`;
  const panel = vscode.window.createWebviewPanel("tangle.fleet", title, vscode.ViewColumn.Two);
  const redraw = async () => {
    picture = await draw();
    if (latest === panel) await panel.webview.postMessage(picture);
  };
  const listeners = vscode.Disposable.from(
    vscode.window.onDidChangeActiveColorTheme(redraw),
    vscode.workspace.onDidSaveTextDocument(({ languageId }) => languageId === "yaml" && redraw()),
    panel.webview.onDidReceiveMessage(async (message: FromPage) => {
      if (message.type !== "reveal") return panel.webview.postMessage(picture);
      // A workflow's tooltip ends with its file.
      const file = path.resolve(cwd, message.tooltip.split("\n").at(-1) ?? "");
      const viewColumn = vscode.ViewColumn.One;
      return vscode.window.showTextDocument(vscode.Uri.file(file), { viewColumn });
    }),
  );
  panel.onDidDispose(() => {
    listeners.dispose();
    latest = undefined;
  });
  loadPage((latest = panel).webview, root, "fleet");
  return true;
}
