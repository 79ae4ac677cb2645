/** Shows the findings of a command that the user started, at their lines, until the file changes. */

import * as fs from "node:fs";
import * as vscode from "vscode";
import type { Changes } from "./changes";
import { linesOf, rangeIn } from "./places";
import { SHOW_RUN, type ShownRun } from "./server";
import type { Place } from "./trace";

export interface Finding extends Place {
  /** An absolute path. */
  file: string;
  code: string;
  severity: "error" | "warning" | "info" | "hint";
  message: string;
  help?: string | null;
  /** The run that shows it. */
  scenario?: unknown;
}

const { Error: ERROR, Warning, Information } = vscode.DiagnosticSeverity;
const SEVERITIES = { error: ERROR, warning: Warning, info: Information, hint: Information };

export class Findings implements vscode.Disposable {
  private readonly collection: vscode.DiagnosticCollection;
  /** By the file's address. */
  private readonly found = new Map<string, Map<vscode.Diagnostic, Finding>>();
  private readonly listeners: vscode.Disposable[];

  constructor(
    private readonly source: string,
    changes: Changes,
  ) {
    this.collection = vscode.languages.createDiagnosticCollection(source);
    this.listeners = [
      changes.onDidChange(this.forget),
      vscode.languages.onDidChangeDiagnostics(({ uris }) => {
        uris.forEach(this.publish);
      }),
      vscode.languages.registerCodeActionsProvider("yaml", { provideCodeActions: this.actions }),
    ];
  }

  /** Takes the place of all that was shown. */
  show(findings: Finding[]): void {
    this.found.clear();
    this.collection.clear();
    for (const file of new Set(findings.map((each) => each.file))) {
      const [uri, lines] = [vscode.Uri.file(file), readLines(file)];
      const own = findings.filter((each) => each.file === file);
      this.found.set(uri.toString(), new Map(own.map((f) => [this.diagnostic(f, lines), f])));
      this.publish(uri);
    }
  }

  dispose(): void {
    vscode.Disposable.from(this.collection, ...this.listeners).dispose();
  }

  private diagnostic(finding: Finding, lines: string[]): vscode.Diagnostic {
    const { message, help, severity, code } = finding;
    const range = rangeIn(lines, finding);
    const said = help ? `${message}; ${help}` : message;
    const diagnostic = new vscode.Diagnostic(range, said, SEVERITIES[severity]);
    return Object.assign(diagnostic, { code, source: this.source });
  }

  private readonly forget = (uri: vscode.Uri): void => {
    if (this.found.delete(uri.toString())) this.collection.delete(uri);
  };

  /** Leaves out what the server says of an open file. */
  private readonly publish = (uri: vscode.Uri): void => {
    const all = this.found.get(uri.toString());
    if (!all) return;
    const others = vscode.languages.getDiagnostics(uri).filter((d) => d.source !== this.source);
    const isRepeat = ({ code, range }: vscode.Diagnostic) =>
      others.some((other) => codeOf(other) === code && other.range.isEqual(range));
    const own = [...all.keys()].filter((each) => !isRepeat(each));
    if (own.length !== (this.collection.get(uri)?.length ?? 0)) this.collection.set(uri, own);
  };

  private readonly actions = ({ uri }: vscode.TextDocument, range: vscode.Range) =>
    (this.collection.get(uri) ?? []).flatMap((diagnostic) => {
      const { scenario, code = "" } = this.found.get(uri.toString())?.get(diagnostic) ?? {};
      if (!scenario || !diagnostic.range.intersection(range)) return [];
      const run: ShownRun = { uri: uri.toString(), title: code, scenario };
      const title = "Show the run that shows this";
      const command = { title, command: SHOW_RUN, arguments: [run] };
      const action = new vscode.CodeAction(title, vscode.CodeActionKind.QuickFix);
      return Object.assign(action, { command, diagnostics: [diagnostic] });
    });
}

function codeOf({ code }: vscode.Diagnostic) {
  return typeof code === "object" ? code.value : code;
}

function readLines(file: string): string[] {
  try {
    return linesOf(fs.readFileSync(file, "utf8"));
  } catch {
    return [];
  }
}
