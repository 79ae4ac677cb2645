/** The live graph: one panel that follows the active workflow, its edits, its cursor and its runs. */

import * as path from "node:path";
import * as vscode from "vscode";
import { call } from "./command";
import type { FromPage, PageState, Picture, ToPage } from "./messages";
import { loadPage } from "./page";
import { caseChoices, type Run, type RunChoice } from "./runs";
import { save } from "./saving";
import { type Graph, type Server, type Step, stepAt, toRange } from "./server";

const VIEW_TYPE = "tangle.graph";
const PAUSE_MS = 150;

export class Preview implements vscode.Disposable {
  private panel: vscode.WebviewPanel | undefined;
  private uri: vscode.Uri | undefined;
  private places: Graph["places"];
  private steps: Step[] = [];
  /** By the workflow's address: the run whose path is shown, and the latest in the terminal. */
  private readonly shownRuns = new Map<string, Run>();
  private readonly latestRuns = new Map<string, Run>();
  private timer: NodeJS.Timeout | undefined;
  private drawing: Promise<void> | undefined;
  private readonly listeners: vscode.Disposable[];

  constructor(
    private readonly server: Server,
    private readonly root: vscode.Uri,
  ) {
    this.listeners = [
      server.onDidChange(this.schedule),
      vscode.window.onDidChangeActiveColorTheme(this.schedule),
      vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, {
        deserializeWebviewPanel: this.restore,
      }),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (contentChanges.length) this.noteEdit(document.uri);
      }),
      vscode.workspace.onDidSaveTextDocument(({ fileName }) => {
        if (fileName === this.shownRun?.file) this.schedule();
      }),
      // The server's findings also change with the project's settings.
      vscode.languages.onDidChangeDiagnostics(({ uris }) => {
        if (!this.shownRun && uris.some((uri) => this.shows(uri))) this.schedule();
      }),
      vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => {
        if (this.shows(textEditor.document.uri)) this.post({ type: "cursor", cursor: this.cursor });
      }),
    ];
  }

  show(workflow: vscode.Uri): void {
    if (this.panel) this.panel.reveal(undefined, true);
    else {
      const place = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
      this.adopt(vscode.window.createWebviewPanel(VIEW_TYPE, "Graph", place));
    }
    this.follow(workflow);
  }

  follow(workflow: vscode.Uri): void {
    if (!this.panel) return;
    if (!this.shows(workflow)) this.steps = [];
    this.uri = workflow;
    this.panel.title = `Graph of ${path.basename(workflow.fsPath)}`;
    this.schedule();
  }

  /** Colours the workflow's graph by the path of a run, whenever that graph is shown. */
  showPath(workflow: vscode.Uri, run: Run | undefined): void {
    if (run) this.shownRuns.set(workflow.toString(), run);
    else this.shownRuns.delete(workflow.toString());
    this.follow(workflow);
  }

  showLatestRun(workflow: vscode.Uri, run: Run): void {
    this.latestRuns.set(workflow.toString(), run);
    this.showPath(workflow, run);
  }

  /** The panel is left open, so that VS Code brings it back after a reload. */
  dispose(): void {
    clearTimeout(this.timer);
    vscode.Disposable.from(...this.listeners).dispose();
  }

  private shows(uri: vscode.Uri): boolean {
    return uri.toString() === this.uri?.toString();
  }

  private get shownRun(): Run | undefined {
    return this.uri && this.shownRuns.get(this.uri.toString());
  }

  private get editor(): vscode.TextEditor | undefined {
    const { activeTextEditor, visibleTextEditors } = vscode.window;
    return [activeTextEditor, ...visibleTextEditors].find((e) => e && this.shows(e.document.uri));
  }

  private get cursor(): string | undefined {
    const position = this.editor?.selection.active;
    return position && stepAt(this.steps, position)?.box;
  }

  /** A run says nothing about a workflow that has changed since. */
  private noteEdit(uri: vscode.Uri): void {
    this.shownRuns.delete(uri.toString());
    this.latestRuns.delete(uri.toString());
    if (this.shows(uri)) this.schedule();
  }

  /** Draws once typing pauses, and never while another drawing is on its way. */
  private readonly schedule = (): void => {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      if (this.drawing) this.schedule();
      else this.drawing = this.draw().finally(() => (this.drawing = undefined));
    }, PAUSE_MS);
  };

  private async draw(): Promise<void> {
    const { uri, shownRun } = this;
    if (!uri || !this.panel?.visible) return;
    const document = await vscode.workspace.openTextDocument(uri).then(undefined, () => undefined);
    const [graph, steps, coloured] = await Promise.all([
      document && this.server.graph(document, theme()),
      document && this.server.steps(document),
      shownRun && drawPath(shownRun),
    ]);
    if (!this.shows(uri) || shownRun !== this.shownRun) return;
    this.places = graph?.places;
    this.steps = steps ?? [];
    const notice = graph ? graph.problem : this.whyNoGraph(document);
    const picture = { svg: graph?.svg, notice, cursor: this.cursor, ...coloured };
    this.post({ type: "picture", uri: uri.toString(), ...picture });
  }

  private whyNoGraph(document: vscode.TextDocument | undefined): string {
    if (!document) return "This file no longer exists.";
    if (!this.server.isRunning) return "The language server is not running.";
    return "This file is not a Tangle workflow.";
  }

  private post(message: ToPage): void {
    void this.panel?.webview.postMessage(message);
  }

  private async reveal(id: string): Promise<void> {
    const place = this.places?.[id];
    if (!place || !this.uri) return;
    const viewColumn = this.editor?.viewColumn ?? vscode.ViewColumn.One;
    await vscode.window.showTextDocument(this.uri, { selection: toRange(place), viewColumn });
  }

  private async pickRun(): Promise<void> {
    const workflow = this.uri;
    if (!workflow) return;
    const document = await vscode.workspace.openTextDocument(workflow);
    if (document.isUntitled || !(await save(document))) return;
    const latest = this.latestRuns.get(workflow.toString());
    const choices: RunChoice[] = [
      { label: "No run", description: "the plain graph", run: undefined },
      ...(latest ? [{ label: latest.title, run: latest }] : []),
      ...(await caseChoices(workflow.fsPath)),
    ];
    const choice = await vscode.window.showQuickPick(choices, { placeHolder: "Show the path of" });
    if (choice) this.showPath(workflow, choice.run);
  }

  private readonly restore = (panel: vscode.WebviewPanel, state?: PageState): Promise<void> => {
    if (this.panel || !state) panel.dispose();
    else {
      this.adopt(panel);
      this.follow(vscode.Uri.parse(state.uri));
    }
    return Promise.resolve();
  };

  private adopt(panel: vscode.WebviewPanel): void {
    this.panel = panel;
    panel.onDidDispose(() => (this.panel = this.uri = undefined));
    panel.webview.onDidReceiveMessage(async (message: FromPage) => {
      if (message.type === "reveal") await this.reveal(message.id);
      else if (message.type === "pickRun") await this.pickRun();
      else this.schedule();
    });
    loadPage(panel.webview, this.root);
  }
}

async function drawPath({ title, file, options }: Run): Promise<Partial<Picture>> {
  const args = ["graph", "--format=svg", `--theme=${theme()}`, ...options, "--", file];
  const { succeeded, output, complaint } = await call(args, path.dirname(file));
  if (succeeded) return { svg: output, run: title };
  return { notice: `The path of “${title}” cannot be shown. ${complaint.split("\n")[0] ?? ""}` };
}

function theme(): "light" | "dark" {
  const { Dark, HighContrast } = vscode.ColorThemeKind;
  return [Dark, HighContrast].includes(vscode.window.activeColorTheme.kind) ? "dark" : "light";
}
