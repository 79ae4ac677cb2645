/** The Testing view. It lists what `tangle-lang test --list` finds, so the two cannot disagree. */

import * as path from "node:path";
import * as vscode from "vscode";
import { explainMissingProgram, findProgram } from "./program";
import { type Case, type Report, report } from "./report";
import { lineRange, runFile } from "./results";
import { save } from "./saving";
import { caseRun, type WorkflowRun } from "./runs";

/** The files that can change which tests there are, or how they end. */
const RELEVANT = /\.(ya?ml|toml|gitignore)$/i;
const PAUSE_MS = 300;

export class Tests implements vscode.Disposable {
  private readonly controller = vscode.tests.createTestController("tangle", "Tangle");
  private readonly watcher = vscode.workspace.createFileSystemWatcher("**/*");
  private readonly runs = new WeakMap<vscode.TestItem, WorkflowRun & Pick<Case, "kind">>();
  private readonly ranOne = new vscode.EventEmitter<WorkflowRun>();
  private readonly listeners: vscode.Disposable[];
  private discovered: Promise<void> = Promise.resolve();
  private timer: NodeJS.Timeout | undefined;

  /** Fires when the user has run one case on its own. */
  readonly onDidRunCase = this.ranOne.event;

  constructor() {
    this.controller.refreshHandler = () => this.discover();
    this.controller.createRunProfile("Run", vscode.TestRunProfileKind.Run, this.run, true);
    // A folder that is moved or deleted gives one event, and none for the files in it.
    this.listeners = [
      this.watcher.onDidChange(({ fsPath }) => {
        if (RELEVANT.test(fsPath)) this.discoverSoon();
      }),
      this.watcher.onDidCreate(async (uri) => {
        if (RELEVANT.test(uri.fsPath) || (await mayHoldTests(uri))) this.discoverSoon();
      }),
      this.watcher.onDidDelete(({ fsPath }) => {
        const heldTests = this.files.some(({ id }) => id.startsWith(fsPath + path.sep));
        if (RELEVANT.test(fsPath) || heldTests) this.discoverSoon();
      }),
      vscode.workspace.onDidChangeWorkspaceFolders(this.discoverSoon),
    ];
  }

  /** Searches take turns, so that an old answer never replaces a newer one. */
  discover(): Promise<void> {
    clearTimeout(this.timer);
    return (this.discovered = this.discovered.then(this.search, this.search));
  }

  /** The run that an item stands for. For a property, it is the run that breaks it. */
  runOf(item: vscode.TestItem): WorkflowRun | undefined {
    return this.runs.get(item);
  }

  dispose(): void {
    clearTimeout(this.timer);
    vscode.Disposable.from(this.controller, this.watcher, ...this.listeners).dispose();
  }

  private get files(): vscode.TestItem[] {
    return members(this.controller.items);
  }

  private readonly discoverSoon = (): void => {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.discover(), PAUSE_MS);
  };

  private readonly search = async (): Promise<void> => {
    const folders = (findProgram() && vscode.workspace.workspaceFolders) || [];
    const listings = await Promise.all(folders.map(({ uri }) => report(uri.fsPath, ["--list"])));
    const items = listings.flatMap((listing) => this.itemsOf(listing));
    // One workspace folder may lie inside another, and then both list the same files.
    this.controller.items.replace([...new Map(items.map((item) => [item.id, item])).values()]);
  };

  /** Items that exist are kept, since a run that is under way refers to them. */
  private itemsOf(listing: Report): vscode.TestItem[] {
    const casesOf = new Map(listing.files.map(({ file }) => [file, [] as Case[]]));
    for (const each of listing.cases) casesOf.get(each.file)?.push(each);
    return listing.files.map(({ file: name, workflow }) => {
      const cases = casesOf.get(name) ?? [];
      const uri = vscode.Uri.file(name);
      const file =
        this.controller.items.get(name) ??
        this.controller.createTestItem(name, vscode.workspace.asRelativePath(uri), uri);
      file.error = cases.length
        ? undefined
        : listing.diagnostics.find(({ test }) => test === name)?.message;
      file.children.replace(cases.map((each) => this.caseItem(file, each, workflow)));
      return file;
    });
  }

  private caseItem(file: vscode.TestItem, found: Case, workflow?: string | null): vscode.TestItem {
    const { name, line, kind } = found;
    const item = file.children.get(name) ?? this.controller.createTestItem(name, name, file.uri);
    item.range = lineRange(line);
    item.description = kind === "property" ? "every run" : undefined;
    if (workflow)
      this.runs.set(item, { workflow: vscode.Uri.file(workflow), run: caseRun(found), kind });
    return item;
  }

  private readonly run = async (request: vscode.TestRunRequest, stop: vscode.CancellationToken) => {
    if (!findProgram()) return explainMissingProgram();
    const run = this.controller.createTestRun(request);
    try {
      await this.runChosen(request, run, stop);
    } finally {
      run.end();
    }
    const [first, ...others] = request.include ?? [];
    const alone = first && !others.length ? this.runs.get(first) : undefined;
    if (alone?.kind === "case") this.ranOne.fire(alone);
  };

  private async runChosen(
    request: vscode.TestRunRequest,
    run: vscode.TestRun,
    stop: vscode.CancellationToken,
  ) {
    const picked = request.include?.map((item) => ({ item, file: item.parent ?? item }));
    const unsaved = await saveRelevantDocuments();
    await this.discover();
    // A case that was picked and is now gone may have been renamed, so its whole file runs.
    const include = picked?.map(({ item, file }) => file.children.get(item.id) ?? file);
    const isChosen = (item: vscode.TestItem): boolean => {
      const isIn = (list?: readonly vscode.TestItem[]) =>
        list?.some((each) => each === item || each === item.parent);
      return (isIn(include) ?? true) && !isIn(request.exclude);
    };
    for (const file of this.files) {
      const chosen = (file.children.size ? members(file.children) : [file]).filter(isChosen);
      if (!chosen.length || stop.isCancellationRequested) continue;
      if (unsaved) run.errored(file, new vscode.TestMessage(`${unsaved} could not be saved.`));
      else await runFile(file, chosen, run, stop);
    }
  }
}

/** Gives the name of a document that could not be saved, if there is one. */
async function saveRelevantDocuments(): Promise<string | undefined> {
  for (const document of vscode.workspace.textDocuments) {
    const isRelevant = !document.isUntitled && RELEVANT.test(document.fileName);
    if (isRelevant && !(await save(document))) return path.basename(document.fileName);
  }
  return undefined;
}

async function mayHoldTests(uri: vscode.Uri): Promise<boolean> {
  const entries = await vscode.workspace.fs.readDirectory(uri).then(undefined, () => []);
  return entries.some(([name, type]) => type & vscode.FileType.Directory || RELEVANT.test(name));
}

const members = (items: vscode.TestItemCollection) => [...items].map(([, item]) => item);
