import type * as vscode from "vscode";

/** Saves a document's edits, since the command reads from disk. Tells whether none are left. */
export async function save(document: vscode.TextDocument): Promise<boolean> {
  // `save` gives false also when VS Code has just saved the document itself.
  if (document.isDirty) await document.save();
  return !document.isDirty;
}
