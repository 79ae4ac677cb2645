/** The code lenses above a workflow and above each of its steps. */

import * as vscode from "vscode";
import type { Server } from "./server";

export function lenses(server: Server): vscode.CodeLensProvider {
  return {
    onDidChangeCodeLenses: server.onDidChange,
    async provideCodeLenses(document) {
      if (!(await server.isWorkflow(document))) return [];
      const lens = (line: number, title: string, command: string, ...more: string[]) =>
        new vscode.CodeLens(new vscode.Range(line, 0, line, 0), {
          title,
          command,
          arguments: [document.uri, ...more],
        });
      const steps = await server.steps(document);
      return [
        lens(0, "$(play) Run locally", "tangle.run"),
        lens(0, "$(type-hierarchy-sub) Show graph", "tangle.showGraph"),
        ...steps.map(({ id, range }) =>
          lens(range.start.line, "Run to this step", "tangle.runToStep", id),
        ),
      ];
    },
  };
}
