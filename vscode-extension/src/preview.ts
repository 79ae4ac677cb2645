/** The live graph: one panel that follows the active workflow, its edits, its cursor and its runs. */

import * as path from "node:path";
import * as vscode from "vscode";
import { Inspection } from "./inspection";
import type { KeptRun } from "./kept-run";
import type { FromPage, Move, PageState, ToPage } from "./messages";
import { loadPage, theme } from "./page";
import { type CaseChoice, caseChoices, inspectCase } from "./runs";
import { RELEVANT, save } from "./saving";
import { type Graph, type Server, type Step, stepAt, toRange } from "./server";
import { AT_TRIGGER } from "./trace";

const VIEW_TYPE = "tangle.graph";
const PAUSE_MS = 150;

export class Preview implements vscode.Disposable {
  private panel: vscode.WebviewPanel | undefined;
  private uri: vscode.Uri | undefined;
  private places: Graph["places"];
  private steps: Step[] = [];
  /** By the workflow's address: the run that is shown, and the latest in the terminal. */
  private readonly shownRuns = new Map<string, Inspection>();
  private readonly latestRuns = new Map<string, Inspection>();
  private timer: NodeJS.Timeout | undefined;
  private drawing: Promise<void> | undefined;
  private readonly listeners: vscode.Disposable[];
  private readonly showed = new vscode.EventEmitter<void>();

  readonly onDidShowRun = this.showed.event;

  constructor(
    private readonly server: Server,
    private readonly root: vscode.Uri,
    private readonly kept: KeptRun,
  ) {
    this.listeners = [
      server.onDidChange(this.schedule),
      vscode.window.onDidChangeActiveColorTheme(this.schedule),
      vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, {
        deserializeWebviewPanel: this.restore,
      }),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        const mayOutdate = this.shownRun && RELEVANT.test(document.fileName);
        if (contentChanges.length && (mayOutdate || this.shows(document.uri))) this.schedule();
      }),
      // The server's findings also change with the project's settings.
      vscode.languages.onDidChangeDiagnostics(({ uris }) => {
        if (uris.some((uri) => this.shows(uri))) this.schedule();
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

  /** Shows a run whenever the graph of its workflow is shown. */
  showRun(run: Inspection): void {
    this.shownRuns.set(run.workflow.toString(), run);
    this.follow(run.workflow);
    this.showed.fire();
  }

  showLatestRun(run: Inspection): void {
    this.latestRuns.set(run.workflow.toString(), run);
    this.showRun(run);
  }

  /** Opens a run, with its workflow's text beside it. */
  async inspect(run: Inspection): Promise<void> {
    const viewColumn = this.textColumn;
    await vscode.window.showTextDocument(run.workflow, { viewColumn, preserveFocus: true });
    this.showRun(run);
    this.show(run.workflow);
    await this.drawNow();
    if (run.visit) await this.revealStep(run.visit.step);
  }

  readonly runOf = (workflow: vscode.Uri): Inspection | undefined =>
    this.panel && this.shownRuns.get(workflow.toString());

  /** The panel is left open, so that VS Code brings it back after a reload. */
  dispose(): void {
    clearTimeout(this.timer);
    vscode.Disposable.from(...this.listeners).dispose();
  }

  private shows(uri: vscode.Uri): boolean {
    return uri.toString() === this.uri?.toString();
  }

  private get shownRun(): Inspection | undefined {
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

  /** Where the workflow's text is, or else a group that the graph is not in. */
  private get textColumn(): vscode.ViewColumn {
    const { One, Two } = vscode.ViewColumn;
    return this.editor?.viewColumn ?? (this.panel?.viewColumn === One ? Two : One);
  }

  /** Draws once typing pauses. */
  private readonly schedule = (): void => {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.drawNow(), PAUSE_MS);
  };

  /** Waits for the drawing that is on its way, so that they never pile up. */
  private async drawNow(): Promise<void> {
    clearTimeout(this.timer);
    await this.drawing;
    await (this.drawing ??= this.draw().finally(() => (this.drawing = undefined)));
  }

  /** A run's path is drawn only on the text that ran. Its values stay, marked as outdated. */
  private async draw(): Promise<void> {
    const { uri, shownRun } = this;
    if (!uri || !this.panel?.visible) return;
    const document = await vscode.workspace.openTextDocument(uri).then(undefined, () => undefined);
    const taken = document && shownRun?.fits(document) ? shownRun.run.path : undefined;
    const [graph, steps] = await Promise.all([
      document && this.server.graph(document, theme(), taken),
      document && this.server.steps(document),
    ]);
    if (!this.shows(uri) || shownRun?.run !== this.shownRun?.run) return;
    this.places = graph?.places;
    this.steps = steps ?? [];
    const notice = graph ? graph.problem : this.whyNoGraph(document);
    const picture = { svg: graph?.svg, notice, cursor: this.cursor, run: this.shownRun?.view() };
    this.kept.keep(this.shownRun?.played);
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

  /** While a run is shown, the focus stays in the graph, whose keys move through the run. */
  private async reveal(box: string): Promise<void> {
    const place = this.places?.[box];
    if (!place || !this.uri) return;
    const options = { viewColumn: this.textColumn, preserveFocus: Boolean(this.shownRun) };
    const selection = toRange(place);
    const editor = await vscode.window.showTextDocument(this.uri, { selection, ...options });
    const whole = this.steps.find((step) => step.box === box)?.range;
    if (whole && this.shownRun)
      editor.revealRange(whole.with(undefined, whole.end.with(undefined, 0)));
  }

  private async revealStep(id: string): Promise<void> {
    await this.reveal(this.steps.find((step) => step.id === id)?.box ?? "");
  }

  /** Goes to a box's text, and to its visit in the round that is shown. */
  private async select(box: string): Promise<void> {
    // A fallback's box has its step's number. The run knows steps by id, which survives an edit.
    const id = this.steps.find((step) => step.box.slice(1) === box.slice(1))?.id;
    const position = box.startsWith("t")
      ? AT_TRIGGER
      : this.shownRun?.nearest((v) => v.step === id);
    if (position !== undefined) this.showMoment({ position });
    await this.reveal(box);
  }

  private async move(move: Move): Promise<void> {
    if ("run" in move && this.shownRun) return this.inspect(this.shownRun.moved(move));
    const visit = this.showMoment(move)?.visit;
    await (visit ? this.revealStep(visit.step) : this.reveal("t0"));
  }

  private showMoment(move: Move): Inspection | undefined {
    const run = this.shownRun?.moved(move);
    if (run) {
      this.shownRuns.set(run.workflow.toString(), run);
      this.post({ type: "moment", run: run.view() });
    }
    return run;
  }

  private closeRun(): void {
    this.shownRuns.delete(this.uri?.toString() ?? "");
    this.schedule();
  }

  private async pickRun(): Promise<void> {
    const workflow = this.uri;
    if (!workflow) return;
    const document = await vscode.workspace.openTextDocument(workflow);
    if (document.isUntitled || !(await save(document))) return;
    const latest = this.latestRuns.get(workflow.toString());
    const choices: (CaseChoice & { latest?: Inspection })[] = [
      ...(latest ? [{ label: latest.played.title, latest }] : []),
      ...(await caseChoices(workflow.fsPath)),
      { label: "Run in the terminal…" },
    ];
    const choice = await vscode.window.showQuickPick(choices, { placeHolder: "Inspect" });
    if (choice?.latest) await this.inspect(choice.latest);
    else if (choice?.found) await inspectCase(choice.found.file, choice.found.name);
    else if (choice) await vscode.commands.executeCommand("tangle.run", workflow);
  }

  private readonly restore = (panel: vscode.WebviewPanel, state?: PageState): Promise<void> => {
    if (this.panel || !state) panel.dispose();
    else {
      this.adopt(panel);
      const [played, moment] = [this.kept.read(), state.moment];
      if (moment && played?.trace.runs[moment.run])
        this.showRun(new Inspection(played, moment.run).moved({ position: moment.position }));
      this.follow(vscode.Uri.parse(state.uri));
    }
    return Promise.resolve();
  };

  private adopt(panel: vscode.WebviewPanel): void {
    this.panel = panel;
    panel.onDidDispose(() => {
      this.panel = this.uri = undefined;
      this.kept.keep(undefined);
    });
    panel.webview.onDidReceiveMessage(async (message: FromPage) => {
      if (message.type === "reveal") await this.select(message.id);
      else if (message.type === "move") await this.move(message.move);
      else if (message.type === "rerun") await this.shownRun?.rerun();
      else if (message.type === "closeRun") this.closeRun();
      else if (message.type === "pickRun") await this.pickRun();
      else this.schedule();
    });
    loadPage(panel.webview, this.root, "workflow");
  }
}
