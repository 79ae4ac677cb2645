/** Names a run in the way that both `tangle-lang run` and `tangle-lang graph` understand. */

import type * as vscode from "vscode";
import { type Case, report } from "./report";

export interface Run {
  title: string;
  /** A workflow, or a test file that names one. */
  file: string;
  options: string[];
}

export interface WorkflowRun {
  workflow: vscode.Uri;
  run: Run;
}

export interface RunChoice extends vscode.QuickPickItem {
  run: Run | undefined;
}

/** VS Code expands `${…}` in a task's arguments and has no escape, so such a case goes by line. */
export function caseRun({ file, name, line }: Case): Run {
  return { title: name, file, options: [`--case=${name.includes("${") ? `:${line}` : name}`] };
}

export function scenarioRun(title: string, workflow: string, scenario: string): Run {
  return { title, file: workflow, options: [`--scenario=${scenario}`] };
}

/** The test cases of a workflow, for the user to pick from. */
export async function caseChoices(workflow: string): Promise<RunChoice[]> {
  const { cases } = await report(workflow, ["--list"]);
  return cases
    .filter(({ kind }) => kind === "case")
    .map((each) => ({ label: each.name, description: "test case", run: caseRun(each) }));
}
