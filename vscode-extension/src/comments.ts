/** Makes the comment commands write `//` while the cursor is inside a script. */

import * as vscode from "vscode";

const SOURCE = /^\s*source:\s+(&\S+\s+)?[|>][-+1-9]*\s*(#.*)?$/;
const SCRIPT = /^\s*(-\s+)*script\.run:\s*(&\S+\s*)?(#.*)?$/;

/**
 * VS Code takes a line's language from its first column, which the YAML grammar owns as
 * indentation. So the embedded grammar is not enough, and YAML's comments change with the cursor.
 */
export function followScripts(): vscode.Disposable {
  let override: vscode.Disposable | undefined;
  const update = (): void => {
    const editor = vscode.window.activeTextEditor;
    const isInside =
      editor?.document.languageId === "yaml" &&
      editor.selections.every((each) => isInScript(editor.document, each.start));
    if (isInside) {
      override ??= vscode.languages.setLanguageConfiguration("yaml", {
        comments: { lineComment: "//", blockComment: ["/*", "*/"] },
      });
    } else {
      override?.dispose();
      override = undefined;
    }
  };
  update();
  return vscode.Disposable.from(
    vscode.window.onDidChangeTextEditorSelection(update),
    vscode.window.onDidChangeActiveTextEditor(update),
    { dispose: () => void override?.dispose() },
  );
}

/** Walks up the lines that enclose a position, looking for `source: |` under `script.run:`. */
function isInScript(document: vscode.TextDocument, position: vscode.Position): boolean {
  const own = document.lineAt(position.line);
  let indent = own.text ? own.firstNonWhitespaceCharacterIndex : Infinity;
  let isUnderSource = false;
  for (let number = position.line - 1; number >= 0 && indent > 0; number--) {
    const line = document.lineAt(number);
    const isBlank = line.isEmptyOrWhitespace || line.text.trimStart().startsWith("#");
    if (isBlank || line.firstNonWhitespaceCharacterIndex >= indent) continue;
    if (isUnderSource && SCRIPT.test(line.text)) return true;
    isUnderSource = SOURCE.test(line.text);
    indent = line.firstNonWhitespaceCharacterIndex;
  }
  return false;
}
