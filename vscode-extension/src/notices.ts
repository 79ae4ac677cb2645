/** Notifications that may quote the user's files. */

import * as vscode from "vscode";

export function inform(message: string): Promise<void> {
  void vscode.window.showInformationMessage(withoutLinks(message));
  return Promise.resolve();
}

export function complain(message: string): Promise<void> {
  void vscode.window.showWarningMessage(withoutLinks(message));
  return Promise.resolve();
}

/** A notification turns `[text](address)` into a link, which may even run a command. */
function withoutLinks(message: string): string {
  return message.replaceAll("](", "] (");
}
