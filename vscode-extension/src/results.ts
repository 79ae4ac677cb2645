/** Runs one test file, and reports the outcome of each case to the Testing view. */

import * as vscode from "vscode";
import { type Case, report } from "./report";

/** `chosen` holds some of the file's cases, or the file itself when it lists none. */
export async function runFile(
  file: vscode.TestItem,
  chosen: vscode.TestItem[],
  run: vscode.TestRun,
  stop: vscode.CancellationToken,
): Promise<void> {
  for (const item of chosen) run.started(item);
  const names = chosen.length < file.children.size ? chosen.map(({ id }) => `--case=${id}`) : [];
  const { cases, diagnostics, complaint } = await report(file.id, names, stop);
  if (stop.isCancellationRequested) return;
  const errors = diagnostics.map((each) => located(new vscode.TestMessage(each.message), each));
  const reasons = errors.length ? errors : [new vscode.TestMessage(complaint ?? "It did not run.")];
  let isAllGreen = true;
  for (const item of chosen) {
    const results = cases.filter(({ name }) => item === file || name === item.id);
    const problems = results.length ? results.flatMap(failuresOf) : reasons;
    const milliseconds = 1000 * results.reduce((sum, each) => sum + (each.duration ?? 0), 0);
    if (!results.length) run.errored(item, problems);
    else if (problems.length) run.failed(item, problems, milliseconds);
    else run.passed(item, milliseconds);
    log(run, item, problems);
    isAllGreen &&= !problems.length;
  }
  if (isAllGreen && complaint !== undefined) {
    run.errored(file, reasons);
    log(run, file, reasons);
  }
}

export function lineRange(line: number): vscode.Range {
  return new vscode.Range(line - 1, 0, line - 1, 0);
}

function failuresOf({ file, failures = [] }: Case): vscode.TestMessage[] {
  const shown = (value: unknown) => JSON.stringify(value ?? null, null, 2);
  return failures.map(({ message, help, expected, actual, line }) => {
    const text = help ? `${message}; ${help}` : message;
    const failure =
      shown(expected) === shown(actual)
        ? new vscode.TestMessage(text)
        : vscode.TestMessage.diff(text, shown(expected), shown(actual));
    return located(failure, { file, line });
  });
}

function located(message: vscode.TestMessage, at: { file: string; line: number }) {
  message.location = new vscode.Location(vscode.Uri.file(at.file), lineRange(at.line));
  return message;
}

function log(run: vscode.TestRun, item: vscode.TestItem, problems: vscode.TestMessage[]): void {
  const lines = [
    `${problems.length ? "FAIL" : "ok"} ${item.label}`,
    ...problems.map(({ message }) => `  ${typeof message === "string" ? message : message.value}`),
  ];
  run.appendOutput(lines.map((line) => `${line.replaceAll(/\p{Cc}/gu, " ")}\r\n`).join(""));
}
