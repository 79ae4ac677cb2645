import * as path from "node:path";
import * as vscode from "vscode";

/** The files that can change which tests there are, or how a run ends. */
export const RELEVANT = /\.(ya?ml|toml|pins|gitignore)$/i;
const PATIENCE_MS = 10_000;

/** Saves a document's edits, since the command reads from disk. Tells whether none are left. */
export async function save(document: vscode.TextDocument): Promise<boolean> {
  if (!document.isDirty) return true;
  // `save` gives false also while a save that VS Code began itself is still under way.
  return (await document.save()) || isSavedSoon(document);
}

/** Saves all that a command may read. Gives the name of a document that could not be saved. */
export async function saveProject(): Promise<string | undefined> {
  for (const document of vscode.workspace.textDocuments) {
    const isRelevant = !document.isUntitled && RELEVANT.test(document.fileName);
    if (isRelevant && !(await save(document))) return path.basename(document.fileName);
  }
  return undefined;
}

function isSavedSoon(document: vscode.TextDocument): Promise<boolean> {
  if (!document.isDirty) return Promise.resolve(true);
  return new Promise((resolve) => {
    const timer = setTimeout(settle, PATIENCE_MS, false);
    const listener = vscode.workspace.onDidSaveTextDocument((saved) => {
      if (saved === document) settle(true);
    });
    function settle(isSaved: boolean): void {
      clearTimeout(timer);
      listener.dispose();
      resolve(isSaved);
    }
  });
}
