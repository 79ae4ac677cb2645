/** Finds the `tangle-lang` program. Everything that starts a process gets its path from here. */

import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";

const isWindows = process.platform === "win32";
const NAME = isWindows ? "tangle-lang.exe" : "tangle-lang";
const IN_VENV = path.join(".venv", isWindows ? "Scripts" : "bin", NAME);

/** Nothing is found in a workspace that is not trusted. */
export function findProgram(): string | undefined {
  return vscode.workspace.isTrusted ? candidates().find(isExecutable) : undefined;
}

/** Says why there is no program, and offers the way out. */
export async function explainMissingProgram(): Promise<void> {
  if (!vscode.workspace.isTrusted) {
    await offer("Tangle starts no program until you trust this workspace.", {
      "Manage Trust": ["workbench.trust.manage"],
    });
    return;
  }
  const message = configured()
    ? `The setting tangle.path names ${configured()}, which is not a program.`
    : "tangle-lang was not found. Install it in this workspace's .venv or on PATH: " +
      "in its source folder, run pip install '.[scripts,svg]'. Or set tangle.path.";
  await offer(message, {
    "Open Settings": [settingsCommand(), { query: "tangle.path" }],
    "Try Again": ["tangle.restart"],
  });
}

async function offer(message: string, actions: Record<string, [string, ...unknown[]]>) {
  const choice = await vscode.window.showWarningMessage(message, ...Object.keys(actions));
  const command = choice && actions[choice];
  if (command) await vscode.commands.executeCommand(...command);
}

/** Opens the settings that decide `tangle.path`. A remote window hides it from the user's own. */
function settingsCommand(): string {
  const isInWorkspace = vscode.workspace.getConfiguration("tangle").inspect("path")?.workspaceValue;
  if (isInWorkspace) return "workbench.action.openWorkspaceSettings";
  return `workbench.action.open${vscode.env.remoteName ? "Remote" : ""}Settings`;
}

function configured(): string {
  return vscode.workspace.getConfiguration("tangle").get("path", "").trim();
}

function candidates(): string[] {
  const folders = (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath);
  // A relative entry of PATH would mean whatever folder the editor was started in.
  const searched = (process.env.PATH ?? "").split(path.delimiter).filter((p) => path.isAbsolute(p));
  const under = (bases: string[], name: string) => bases.map((base) => path.join(base, name));
  const setting = configured()
    .replace(/^~(?=[\\/])/, homedir)
    .replace(/^\$\{workspaceFolder\}/, ".");
  if (!setting) return [...under(folders, IN_VENV), ...under(searched, NAME)];
  if (path.isAbsolute(setting)) return [setting];
  return under(path.basename(setting) === setting ? searched : folders, setting).flatMap((file) =>
    isWindows ? [file, `${file}.exe`] : [file],
  );
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
