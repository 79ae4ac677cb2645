/** Runs one test file, and reports the outcome of each case to the Testing view. */

import * as vscode from "vscode";
import { pinMessage } from "./pins";
import { type Case, type Failure, type Report, report } from "./report";

/** A longer value is easier to compare in a diff. */
const LONGEST_INLINE = 60;

/** `chosen` holds some of the file's cases, or the file itself when it lists none. */
export async function runFile(
  file: vscode.TestItem,
  chosen: vscode.TestItem[],
  run: vscode.TestRun,
  stop: vscode.CancellationToken,
): Promise<Report | undefined> {
  for (const item of chosen) run.started(item);
  const names = chosen.length < file.children.size ? chosen.map(({ id }) => `--case=${id}`) : [];
  const ran = await report(file.id, names, { stop, isTraced: true });
  if (stop.isCancellationRequested) return undefined;
  const { cases, diagnostics, complaint } = ran;
  const errors = diagnostics.map((each) => located(new vscode.TestMessage(each.message), each));
  const reasons = errors.length ? errors : [new vscode.TestMessage(complaint ?? "It did not run.")];
  const settle = (item: vscode.TestItem, results: Case[]): boolean => {
    const problems = results.length ? results.flatMap(messagesOf) : reasons;
    const milliseconds = 1000 * results.reduce((sum, each) => sum + (each.duration ?? 0), 0);
    if (!results.length) run.errored(item, problems);
    else if (problems.length) run.failed(item, problems, milliseconds);
    else run.passed(item, milliseconds);
    log(run, item, problems);
    return !problems.length;
  };
  const resultsOf = (item: vscode.TestItem) =>
    cases.filter((c) => item === file || c.name === item.id);
  const isAllGreen = chosen.map((item) => settle(item, resultsOf(item))).every(Boolean);
  // A pin that has lost its case has no item, so it fails the file.
  const orphans = chosen.includes(file) ? [] : cases.filter(({ kind }) => kind === "pin");
  if (orphans.length || (isAllGreen && complaint !== undefined)) settle(file, orphans);
  return ran;
}

export function lineRange(line: number): vscode.Range {
  return new vscode.Range(line - 1, 0, line - 1, 0);
}

function messagesOf(found: Case): vscode.TestMessage[] {
  const { file, failures = [], explanation = "" } = found;
  const messages = failures
    .filter(({ isOfPin }) => !isOfPin)
    .map((each) => located(failureMessage(each, explanation), { file, line: each.line }));
  // A diff shows only the first line of its text.
  if (explanation && messages.every(({ expectedOutput }) => expectedOutput !== undefined))
    messages.push(located(new vscode.TestMessage(explanation), found));
  for (const message of messages) message.contextValue = "tangle.run";
  const diff = pinMessage(found);
  return diff ? [...messages, located(diff, found)] : messages;
}

function failureMessage(failure: Failure, explanation: string): vscode.TestMessage {
  const { message, help } = failure;
  const values = [failure.expected, failure.actual];
  const [expected = "", actual = ""] = values.map((each) => JSON.stringify(each ?? null));
  if (expected !== actual && Math.max(expected.length, actual.length) > LONGEST_INLINE) {
    const areTexts = values.every((each) => typeof each === "string");
    const [old = "", now = ""] = areTexts ? values : values.map((v) => JSON.stringify(v, null, 2));
    return vscode.TestMessage.diff(help ? `${message}; ${help}` : message, old, now);
  }
  const head = expected === actual ? message : `${message}: expected ${expected}, got ${actual}`;
  return new vscode.TestMessage([head, help, explanation].filter(Boolean).join("\n\n"));
}

function located(message: vscode.TestMessage, at: { file: string; line: number }) {
  message.location = new vscode.Location(vscode.Uri.file(at.file), lineRange(at.line));
  return message;
}

function log(run: vscode.TestRun, item: vscode.TestItem, problems: vscode.TestMessage[]): void {
  const texts = problems.map(({ message }) =>
    typeof message === "string" ? message : message.value,
  );
  const lines = [
    `${problems.length ? "FAIL" : "ok"} ${item.label}`,
    ...texts.flatMap((text) => text.split("\n")).map((line) => `  ${line}`),
  ];
  run.appendOutput(lines.map((line) => `${line.replaceAll(/\p{Cc}/gu, " ")}\r\n`).join(""));
}
