/** The language server's life, and our own requests to it. */

import * as vscode from "vscode";
import {
  type DocumentSymbol,
  LanguageClient,
  type Range,
  State,
  SymbolKind,
} from "vscode-languageclient/node";
import { middleware } from "./completion";
import { findProgram } from "./program";

export interface Graph {
  svg?: string;
  problem?: string;
  /** Where each shape of the picture is written, by the shape's id. */
  places?: Record<string, Range>;
}

export interface Step {
  id: string;
  /** The id of its shape in the picture. */
  box: string;
  range: vscode.Range;
}

/** The command that the server's code actions call to play the run behind a finding. */
export const SHOW_RUN = "tangle.showRun";

export interface ShownRun {
  uri: string;
  title: string;
  scenario: unknown;
}

export class Server {
  private client: LanguageClient | undefined;
  private restarted: Promise<void> = Promise.resolve();
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly log = vscode.window.createOutputChannel("Tangle", { log: true });

  /** Fires when the server has started or stopped. */
  readonly onDidChange = this.changed.event;

  get isRunning(): boolean {
    return this.client?.state === State.Running;
  }

  /** Restarts take turns, so that two servers never run at once. */
  restart(): Promise<void> {
    this.restarted = this.restarted.then(async () => {
      await this.stop();
      await this.start();
    });
    return this.restarted;
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose().catch((error: unknown) => {
      this.log.warn(String(error));
    });
    this.changed.fire();
  }

  async isWorkflow(document: vscode.TextDocument): Promise<boolean> {
    if (document.languageId !== "yaml") return false;
    return (await this.ask<string>("tangle/kind", document)) === "workflow";
  }

  /** `path` is that of a run of the document's present text. */
  graph(document: vscode.TextDocument, theme: string, path: unknown): Promise<Graph | undefined> {
    return this.ask("tangle/graph", document, { theme, path });
  }

  async steps(document: vscode.TextDocument): Promise<Step[]> {
    const textDocument = { uri: document.uri.toString() };
    const method = "textDocument/documentSymbol";
    const symbols = await this.ask<DocumentSymbol[]>(method, document, { textDocument });
    return (symbols ?? [])
      .filter(({ kind }) => kind === SymbolKind.Function)
      .map(({ name, range }, at) => ({ id: name, box: `s${at}`, range: toRange(range) }));
  }

  private async ask<T>(method: string, document: vscode.TextDocument, more = {}) {
    await this.restarted;
    if (!this.client || !this.isRunning) return undefined;
    const uri = this.client.code2ProtocolConverter.asUri(document.uri);
    try {
      return (await this.client.sendRequest<T | null>(method, { uri, ...more })) ?? undefined;
    } catch (error) {
      this.log.warn(`${method}: ${String(error)}`);
      return undefined;
    }
  }

  private async start(): Promise<void> {
    const command = findProgram();
    if (!command) return;
    this.log.info(`Starting ${command}`);
    const documentSelector = [
      ...["file", "untitled"].map((scheme) => ({ scheme, language: "yaml" })),
      // A rename must see the unsaved text of all that it edits, whatever its language mode.
      { scheme: "file", pattern: "**/{tangle-lang.toml,*.pins,*.yml,*.yaml}" },
    ];
    const initializationOptions = { clientCommands: [SHOW_RUN, "editor.action.triggerSuggest"] };
    const options = {
      documentSelector,
      initializationOptions,
      middleware,
      outputChannel: this.log,
    };
    this.client = new LanguageClient("tangle", "Tangle", { command, args: ["lsp"] }, options);
    this.client.onDidChangeState(() => {
      this.changed.fire();
    });
    // The client shows its own message when the start fails.
    await this.client.start().catch(() => undefined);
  }
}

export function toRange({ start, end }: Range): vscode.Range {
  return new vscode.Range(start.line, start.character, end.line, end.character);
}

/** The step on a position's line. In flow style, several may share that line. */
export function stepAt(steps: Step[], position: vscode.Position): Step | undefined {
  const { line } = position;
  const onLine = steps.filter(({ range }) => range.start.line <= line && line <= range.end.line);
  return onLine.findLast(({ range }) => range.start.isBeforeOrEqual(position)) ?? onLine.at(-1);
}
