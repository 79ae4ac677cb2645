/** The Testing view. It lists what `tangle-lang test --list` finds, so the two cannot disagree. */

import * as path from "node:path";
import * as vscode from "vscode";
import type { Changes } from "./changes";
import type { Inspection } from "./inspection";
import { inform } from "./notices";
import { acceptPin } from "./pins";
import { explainMissingProgram, findProgram } from "./program";
import { type Case, type Report, report } from "./report";
import { lineRange, runFile } from "./results";
import { caseInspection, INSPECT, inspectCase } from "./runs";
import { RELEVANT, saveProject } from "./saving";

/** What a button on a test's message is given. */
interface OnMessage {
  test: vscode.TestItem;
  message: vscode.TestMessage;
}

const PAUSE_MS = 300;

export class Tests implements vscode.Disposable {
  private readonly controller = vscode.tests.createTestController("tangle", "Tangle");
  /** By test file: the files that its results came from, and the runs that it has kept. */
  private readonly results = new Map<string, { inputs: string[]; runs: Map<string, Inspection> }>();
  private readonly ranOne = new vscode.EventEmitter<Inspection>();
  private readonly listeners: vscode.Disposable[];
  private discovered: Promise<void> = Promise.resolve();
  private timer: NodeJS.Timeout | undefined;

  /** Fires when the user has run one case on its own. */
  readonly onDidRunCase = this.ranOne.event;

  constructor(
    watcher: vscode.FileSystemWatcher,
    private readonly changes: Changes,
  ) {
    this.controller.refreshHandler = () => this.discover();
    this.controller.createRunProfile("Run", vscode.TestRunProfileKind.Run, this.run, true);
    // A folder that is moved or deleted gives one event, and none for the files in it.
    this.listeners = [
      watcher.onDidChange(({ fsPath }) => {
        if (RELEVANT.test(fsPath)) this.discoverSoon();
      }),
      watcher.onDidCreate(async (uri) => {
        if (RELEVANT.test(uri.fsPath) || (await mayHoldTests(uri))) this.discoverSoon();
      }),
      watcher.onDidDelete(({ fsPath }) => {
        const heldTests = this.files.some(({ id }) => id.startsWith(fsPath + path.sep));
        if (RELEVANT.test(fsPath) || heldTests) this.discoverSoon();
      }),
      vscode.workspace.onDidChangeWorkspaceFolders(this.discoverSoon),
      changes.onDidChange(this.outdate),
      vscode.commands.registerCommand("tangle.showCase", this.inspect),
      vscode.commands.registerCommand("tangle.acceptPin", this.accept),
    ];
  }

  /** Searches take turns, so that an old answer never replaces a newer one. */
  discover(): Promise<void> {
    clearTimeout(this.timer);
    return (this.discovered = this.discovered.then(this.search, this.search));
  }

  dispose(): void {
    clearTimeout(this.timer);
    vscode.Disposable.from(this.controller, ...this.listeners).dispose();
  }

  private get files(): vscode.TestItem[] {
    return members(this.controller.items);
  }

  /** Marks the results that a file has a part in. One that none is known to read may affect all. */
  private readonly outdate = ({ fsPath }: vscode.Uri): void => {
    const readers = this.files.filter(
      ({ id }) =>
        [id, pinsOf(id)].includes(fsPath) || this.results.get(id)?.inputs.includes(fsPath),
    );
    const files = readers.length ? readers : this.files;
    for (const { id } of files) this.results.get(id)?.runs.clear();
    this.controller.invalidateTestResults(files);
  };

  /** Opens the run behind a result. It is played again only if that result is gone or outdated. */
  private readonly inspect = async (chosen: vscode.TestItem | OnMessage): Promise<void> => {
    const { id, parent } = "test" in chosen ? chosen.test : chosen;
    if (!parent) return inform("Choose a case or a property of this file.");
    const kept = this.results.get(parent.id)?.runs.get(id);
    await (kept ? vscode.commands.executeCommand(INSPECT, kept) : inspectCase(parent.id, id));
  };

  private readonly accept = async ({ test, message }: OnMessage): Promise<void> => {
    const file = test.parent ?? test;
    if (!(await acceptPin(file.id, message))) return;
    this.changes.acknowledge(pinsOf(file.id));
    await this.run(new vscode.TestRunRequest([test]));
  };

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
    return listing.files.map(({ file: name }) => {
      const cases = casesOf.get(name) ?? [];
      const uri = vscode.Uri.file(name);
      const file =
        this.controller.items.get(name) ??
        this.controller.createTestItem(name, vscode.workspace.asRelativePath(uri), uri);
      file.error = cases.length
        ? undefined
        : listing.diagnostics.find(({ test }) => test === name)?.message;
      file.children.replace(cases.map((each) => this.caseItem(file, each)));
      return file;
    });
  }

  /** A description would take the place of the label for a screen reader, so there is none. */
  private caseItem(file: vscode.TestItem, { name, line, kind }: Case): vscode.TestItem {
    const item = file.children.get(name) ?? this.controller.createTestItem(name, name, file.uri);
    item.label = kind === "property" ? `${name} (every run)` : name;
    item.range = lineRange(line);
    return item;
  }

  private readonly run = async (request: vscode.TestRunRequest): Promise<void> => {
    if (!findProgram()) return explainMissingProgram();
    const picked = request.include?.map((item) => ({ item, file: item.parent ?? item }));
    // The run begins after the saves, which would otherwise mark its results as outdated.
    const unsaved = await saveProject();
    await this.discover();
    // A case that was picked and is now gone may have been renamed, so its whole file runs.
    const include = picked?.map(({ item, file }) => file.children.get(item.id) ?? file);
    const run = this.controller.createTestRun(request);
    try {
      for (const file of this.files) {
        const chosen = chosenIn(file, include, request.exclude);
        if (!chosen.length || run.token.isCancellationRequested) continue;
        if (unsaved) run.errored(file, new vscode.TestMessage(`${unsaved} could not be saved.`));
        else this.keep(file, chosen, await runFile(file, chosen, run, run.token));
      }
    } finally {
      run.end();
    }
    const [first, ...others] = include ?? [];
    const alone = first?.parent && this.results.get(first.parent.id)?.runs.get(first.id);
    if (alone && !others.length) this.ranOne.fire(alone);
  };

  private keep(file: vscode.TestItem, chosen: vscode.TestItem[], ran: Report | undefined): void {
    const runs = this.results.get(file.id)?.runs ?? new Map<string, Inspection>();
    for (const { id } of chosen) runs.delete(id);
    for (const trace of ran?.traces ?? [])
      if (trace.case) runs.set(trace.case, caseInspection(file.id, trace.case, trace));
    const workflows = [ran?.files[0]?.workflow ?? [], ran?.coverage.map((each) => each.file) ?? []];
    this.results.set(file.id, { inputs: workflows.flat(), runs });
  }
}

type Items = readonly vscode.TestItem[] | undefined;

/** Gives the cases of a file that a request names, or the file itself if it lists none. */
function chosenIn(file: vscode.TestItem, include: Items, exclude: Items): vscode.TestItem[] {
  const isIn = (list: Items, item: vscode.TestItem) =>
    list?.some((each) => each === item || each === item.parent);
  const items = file.children.size ? members(file.children) : [file];
  return items.filter((item) => (isIn(include, item) ?? true) && !isIn(exclude, item));
}

async function mayHoldTests(uri: vscode.Uri): Promise<boolean> {
  const entries = await vscode.workspace.fs.readDirectory(uri).then(undefined, () => []);
  return entries.some(([name, type]) => type & vscode.FileType.Directory || RELEVANT.test(name));
}

const pinsOf = (test: string) => test.replace(/\.ya?ml$/i, ".pins");
const members = (items: vscode.TestItemCollection) => [...items].map(([, item]) => item);
