/** Keeps a completion from deleting text that was typed while its answer was on the way. */

import * as vscode from "vscode";
import type { Middleware } from "vscode-languageclient/node";

export const middleware: Middleware = {
  /**
   * If the document has changed meanwhile, the server may have answered for the newer text.
   * Then nothing past the cursor is replaced, and VS Code is told to ask again.
   */
  async provideCompletionItem(document, position, context, token, next) {
    const asked = document.version;
    const answer = await next(document, position, context, token);
    if (!answer || document.version === asked) return answer;
    const items = Array.isArray(answer) ? answer : answer.items;
    return new vscode.CompletionList(
      items.flatMap((item) => upTo(position, item)),
      true,
    );
  },
};

/** Gives the item without its reach past the cursor, or nothing if it cannot do without. */
function upTo(cursor: vscode.Position, item: vscode.CompletionItem): vscode.CompletionItem[] {
  if (item.range && "inserting" in item.range) item.range = item.range.inserting;
  return item.range?.end.isAfter(cursor) ? [] : [item];
}
