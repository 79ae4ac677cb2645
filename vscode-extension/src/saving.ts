import * as vscode from "vscode";

const PATIENCE_MS = 10_000;

/** Saves a document's edits, since the command reads from disk. Tells whether none are left. */
export async function save(document: vscode.TextDocument): Promise<boolean> {
  if (!document.isDirty) return true;
  // `save` gives false also while a save that VS Code began itself is still under way.
  return (await document.save()) || isSavedSoon(document);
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
