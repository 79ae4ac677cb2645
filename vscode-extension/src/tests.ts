/** Test files and their cases in the Testing view. */

import * as vscode from "vscode";
import { explainMissingProgram, findProgram } from "./program";
import { type Case, report } from "./report";

const TEST_FILES = "**/*.test.{yml,yaml}";
const FOREIGN = "**/{node_modules,site-packages}/**";
const PAUSE_MS = 300;

export class Tests implements vscode.Disposable {
  private readonly controller = vscode.tests.createTestController("tangle", "Tangle");
  private readonly watcher = vscode.workspace.createFileSystemWatcher(TEST_FILES);
  private readonly saves: vscode.Disposable;
  private discovered: Promise<void> = Promise.resolve();
  private timer: NodeJS.Timeout | undefined;

  constructor() {
    this.controller.refreshHandler = () => this.discover();
    this.controller.createRunProfile("Run", vscode.TestRunProfileKind.Run, this.run, true);
    const discoverSoon = () => {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => void this.discover(), PAUSE_MS);
    };
    this.watcher.onDidCreate(discoverSoon);
    this.watcher.onDidChange(discoverSoon);
    this.watcher.onDidDelete(discoverSoon);
    // A file lists no cases while its workflow has errors, and this may have mended them.
    this.saves = vscode.workspace.onDidSaveTextDocument(({ languageId }) => {
      if (languageId === "yaml" && members(this.controller.items).some(isEmpty)) discoverSoon();
    });
  }

  /** Searches take turns, so that an old answer never replaces a newer one. */
  discover(): Promise<void> {
    return (this.discovered = this.discovered.then(this.search, this.search));
  }

  dispose(): void {
    clearTimeout(this.timer);
    vscode.Disposable.from(this.controller, this.watcher, this.saves).dispose();
  }

  private readonly search = async (): Promise<void> => {
    const program = findProgram();
    const uris = program ? await testFiles() : [];
    const [first, ...others] = uris.map((uri) => uri.fsPath);
    const listed = program && first ? await report(program, [first, ...others], ["--list"]) : null;
    this.controller.items.replace(uris.map((uri) => this.fileItem(uri, listed?.cases ?? [])));
  };

  private fileItem(uri: vscode.Uri, cases: Case[]): vscode.TestItem {
    const label = vscode.workspace.asRelativePath(uri);
    const file = this.controller.createTestItem(uri.fsPath, label, uri);
    for (const { name, line } of cases.filter((each) => each.file === uri.fsPath)) {
      const item = this.controller.createTestItem(name, name, uri);
      item.range = lineRange(line);
      file.children.add(item);
    }
    if (isEmpty(file)) file.description = "run it to see its errors";
    return file;
  }

  private readonly run = async (request: vscode.TestRunRequest, stop: vscode.CancellationToken) => {
    const program = findProgram();
    if (!program) return explainMissingProgram();
    const run = this.controller.createTestRun(request);
    const isChosen = (item: vscode.TestItem): boolean => {
      const isIn = (list?: readonly vscode.TestItem[]) =>
        list?.some((each) => each === item || each === item.parent);
      return (isIn(request.include) ?? true) && !isIn(request.exclude);
    };
    try {
      for (const file of members(this.controller.items)) {
        const chosen = (isEmpty(file) ? [file] : members(file.children)).filter(isChosen);
        if (chosen.length && !stop.isCancellationRequested) {
          await runFile(program, file, chosen, run, stop);
        }
      }
    } finally {
      run.end();
    }
  };
}

async function runFile(
  program: string,
  file: vscode.TestItem,
  chosen: vscode.TestItem[],
  run: vscode.TestRun,
  stop: vscode.CancellationToken,
): Promise<void> {
  for (const item of chosen) run.started(item);
  const names = chosen.length < file.children.size ? chosen.map(({ id }) => `--case=${id}`) : [];
  const { cases, diagnostics } = await report(program, [file.id], names, stop);
  if (stop.isCancellationRequested) return;
  const errors = diagnostics.map((each) => located(new vscode.TestMessage(each.message), each));
  for (const item of chosen) {
    const results = cases.filter(({ name }) => item === file || name === item.id);
    const failures = results.flatMap(failuresOf);
    const milliseconds = 1000 * results.reduce((sum, each) => sum + (each.duration ?? 0), 0);
    if (failures.length) run.failed(item, failures, milliseconds);
    else if (results.length) run.passed(item, milliseconds);
    else if (errors.length) run.errored(item, errors);
    else run.skipped(item);
    const problems = results.length ? failures : errors;
    const lines = problems.map(
      ({ message }) => `  ${typeof message === "string" ? message : message.value}`,
    );
    const verdict = problems.length ? "FAIL" : results.length ? "ok" : "skipped";
    run.appendOutput([`${verdict} ${item.label}`, ...lines].map(terminalLine).join(""));
  }
}

function failuresOf({ file, failures = [] }: Case): vscode.TestMessage[] {
  const shown = (value: unknown) => JSON.stringify(value, null, 2);
  return failures.map(({ message, expected, actual, line }) =>
    located(vscode.TestMessage.diff(message, shown(expected), shown(actual)), { file, line }),
  );
}

function located(message: vscode.TestMessage, at: { file: string; line: number }) {
  message.location = new vscode.Location(vscode.Uri.file(at.file), lineRange(at.line));
  return message;
}

/** Other tools name files so too, as in `docker-compose.test.yml`. */
async function testFiles(): Promise<vscode.Uri[]> {
  const ours = [];
  for (const uri of await vscode.workspace.findFiles(TEST_FILES, FOREIGN)) {
    const text = await vscode.workspace.fs.readFile(uri).then(decode, () => "");
    if (/\bworkflow["']?\s*:/.test(text) && /\bcases["']?\s*:/.test(text)) ours.push(uri);
  }
  return ours.sort((a, b) => a.path.localeCompare(b.path));
}

const terminalLine = (text: string) => `${text.replaceAll(/\p{Cc}/gu, " ")}\r\n`;
const decode = (bytes: Uint8Array) => new TextDecoder().decode(bytes);
const lineRange = (line: number) => new vscode.Range(line - 1, 0, line - 1, 0);
const members = (items: vscode.TestItemCollection) => [...items].map(([, item]) => item);
const isEmpty = (file: vscode.TestItem) => file.children.size === 0;
