/** The commands that take too long to run as the user types: simulate, mutate and the fleet. */

import * as path from "node:path";
import * as vscode from "vscode";
import type { Changes } from "./changes";
import { call, placeOf } from "./command";
import { type Finding, Findings } from "./findings";
import { showFleet } from "./fleet";
import { complain, inform } from "./notices";
import { explainMissingProgram, findProgram } from "./program";
import { saveProject } from "./saving";
import type { Server } from "./server";
import type { Place } from "./trace";

interface Mutant extends Place {
  file: string;
  help: string | null;
  change: string;
  status: string;
}

interface Printed {
  diagnostics?: Finding[];
  mutants?: Mutant[];
}

interface Search {
  title: string;
  args: string[];
  /** What it means that nothing was found. */
  allClear: string;
}

const SIMULATE: Search = {
  title: "Simulating",
  args: ["simulate"],
  allClear: "The trials found nothing. They say nothing of the runs that they did not play.",
};
const MUTATE: Search = {
  title: "Mutating",
  args: ["test", "--mutate"],
  allClear: "The tests caught every mutant.",
};
const EXPLORE: Search = {
  title: "Exploring",
  args: ["explore"],
  allClear: "The search of these workflows and their links found nothing.",
};
const MISSES: Record<string, string> = {
  survived: "no test notices this change",
  uncovered: "no test reaches this change",
};

export function searchCommands(
  server: Server,
  root: vscode.Uri,
  changes: Changes,
): vscode.Disposable[] {
  const simulated = new Findings("tangle simulate", changes);
  const mutated = new Findings("tangle mutate", changes);
  const explored = new Findings("tangle explore", changes);
  const fileOrFolder = async () => {
    const document = vscode.window.activeTextEditor?.document;
    const isWorkflow = document && !document.isUntitled && (await server.isWorkflow(document));
    return isWorkflow ? document.uri : pickFolder();
  };
  return [
    ...[simulated, mutated, explored],
    command("tangle.simulate", fileOrFolder, (target) => search(SIMULATE, target, simulated)),
    command("tangle.mutate", fileOrFolder, (target) => search(MUTATE, target, mutated)),
    command("tangle.showFleet", pickFolder, async (folder) => {
      if (await showFleet(folder, root)) await search(EXPLORE, folder, explored);
    }),
  ];
}

/** A command on the file or folder that a menu names, or else on the one that `choose` gives. */
function command(
  name: string,
  choose: () => Promise<vscode.Uri | undefined>,
  act: (target: string) => Promise<void>,
): vscode.Disposable {
  return vscode.commands.registerCommand(name, async (named?: vscode.Uri) => {
    if (!findProgram()) return explainMissingProgram();
    const target = named ?? (await choose());
    if (!target) return;
    const unsaved = await saveProject();
    await (unsaved ? complain(`${unsaved} could not be saved.`) : act(target.fsPath));
  });
}

async function pickFolder(): Promise<vscode.Uri | undefined> {
  const [first, ...others] = vscode.workspace.workspaceFolders ?? [];
  if (!first) await inform("Open a folder of workflows first.");
  return others.length ? (await vscode.window.showWorkspaceFolderPick())?.uri : first?.uri;
}

async function search({ title, args, allClear }: Search, target: string, findings: Findings) {
  const { cwd, name } = placeOf(target);
  const location = vscode.ProgressLocation.Notification;
  const outcome = await vscode.window.withProgress(
    { location, title: `${title} workflows`, cancellable: true },
    async (_, stop) => {
      const ended = await call([...args, "--format=json", "--", name], cwd, stop);
      return stop.isCancellationRequested ? undefined : ended;
    },
  );
  if (!outcome) return;
  const found = findingsIn(outcome.output);
  findings.show(found.map((each) => ({ ...each, file: path.resolve(cwd, each.file) })));
  if (found.length) await vscode.commands.executeCommand("workbench.action.problems.focus");
  else if (outcome.succeeded) await inform(allClear);
  if (!(found.length ? outcome.finished : outcome.succeeded)) await complain(outcome.complaint);
}

function findingsIn(output: string): Finding[] {
  if (!output.startsWith("{")) return [];
  const { diagnostics = [], mutants = [] } = JSON.parse(output) as Printed;
  const missed = mutants.flatMap(({ change, status, ...rest }): Finding[] => {
    const miss = MISSES[status];
    if (!miss) return [];
    const message = `${miss}: ${change}`;
    return [{ ...rest, message, code: status, severity: "warning" }];
  });
  return [...diagnostics, ...missed];
}
