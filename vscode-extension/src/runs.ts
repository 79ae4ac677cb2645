/** The test cases of a workflow, as runs to play. */

import * as vscode from "vscode";
import { Inspection } from "./inspection";
import { complain } from "./notices";
import { type Case, report } from "./report";
import { saveProject } from "./saving";
import type { Trace } from "./trace";

export const INSPECT = "tangle.inspect";
export const INSPECT_CASE = "tangle.inspectCase";

export interface CaseChoice extends vscode.QuickPickItem {
  found?: Case;
}

export async function caseChoices(workflow: string): Promise<CaseChoice[]> {
  const { cases } = await report(workflow, ["--list"]);
  return cases
    .filter(({ kind }) => kind === "case")
    .map((found) => ({ label: found.name, description: "test case", found }));
}

/** Plays all the runs of a case, or the one that breaks a property, and opens the inspector. */
export async function inspectCase(file: string, name: string): Promise<void> {
  const unsaved = await saveProject();
  if (unsaved) return complain(`${unsaved} could not be saved.`);
  const { traces, cases, diagnostics, complaint } = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Window, title: "Playing the case" },
    () => report(file, [`--case=${name}`], { isTraced: true }),
  );
  const why = cases[0]
    ? (cases[0].failures?.[0]?.message ?? "no run breaks this property.")
    : (diagnostics[0]?.message ?? complaint);
  if (!traces[0]) return complain(`There is no run to show: ${why ?? ""}`);
  await vscode.commands.executeCommand(INSPECT, caseInspection(file, name, traces[0]));
}

export function caseInspection(file: string, name: string, trace: Trace): Inspection {
  const rerun = { command: INSPECT_CASE, arguments: [file, name] };
  return new Inspection({ title: name, trace, rerun });
}
