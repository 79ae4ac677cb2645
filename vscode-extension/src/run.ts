/** The code lenses above a workflow, and running it. */

import * as path from "node:path";
import * as vscode from "vscode";
import { explainMissingProgram, findProgram } from "./program";
import type { Server } from "./server";

export function lenses(server: Server): vscode.CodeLensProvider {
  return {
    onDidChangeCodeLenses: server.onDidChange,
    async provideCodeLenses(document) {
      if (!(await server.isWorkflow(document))) return [];
      const lens = (title: string, command: string) =>
        new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), {
          title,
          command,
          arguments: [document.uri],
        });
      return [
        lens("$(play) Run locally", "tangle.run"),
        lens("$(type-hierarchy-sub) Show graph", "tangle.showGraph"),
      ];
    },
  };
}

/** In a terminal, so that the timeline has its colours and a decision can be answered. */
export async function runWorkflow(document: vscode.TextDocument): Promise<void> {
  const program = findProgram();
  if (!program) return explainMissingProgram();
  if (document.isUntitled) {
    void vscode.window.showInformationMessage("Save the workflow to a file, then run it.");
    return;
  }
  if (document.isDirty && !(await document.save())) return;
  const name = path.basename(document.fileName);
  const task = new vscode.Task(
    { type: "tangle", file: document.fileName },
    vscode.workspace.getWorkspaceFolder(document.uri) ?? vscode.TaskScope.Workspace,
    `run ${name}`,
    "tangle",
    new vscode.ProcessExecution(program, ["run", "--", name], {
      cwd: path.dirname(document.fileName),
    }),
    [],
  );
  task.presentationOptions = { clear: true, echo: false, focus: true, showReuseMessage: false };
  await vscode.tasks.executeTask(task);
}
