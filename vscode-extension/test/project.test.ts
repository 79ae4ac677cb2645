/** Work in a large project: edits that keep its text, files that go unchecked, and test data. */

import assert from "node:assert/strict";
import * as fs from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { eventually } from "./editor";
import { session } from "./session";

const CHILD = `name: child
on: { webhook: {} }
do:
  - id: draft
    agent.run: { profile: writer, prompt: "Write about \${trigger.topic}" }
  - id: edit
    agent.run:
      profile: editor
      prompt: "Edit "
`;
const PARENT = `name: parent
on: { webhook: {} }
do:
  - id: call
    workflow.run: { workflow: wf_child, input: { topic: cats } }
  - id: read
    script.run:
      input: { some: '\${pick(steps, "call")}' }
      source: "export default (i) => ({ run: JSON.parse(i.some).call })"
`;
const PARENT_TESTS = `workflow: parent.yml
cases:
  - name: it expands \${file} and \${steps.call.text}
    expect:
      that: [{ path: "calls.call[0].run.steps.draft.visits", op: eq, value: 1 }]
`;
const SETTINGS = 'exclude = ["old.yml"]\n[workflows]\nwf_child = "child.yml"\n';
const MANY = Array.from(
  { length: 2000 },
  (_, at) => [`many/${at % 40}/w${at}.yml`, CHILD] as const,
);

const { editor, project, step } = session({
  ...Object.fromEntries(MANY),
  "child.yml": CHILD,
  "child.late.scenario.yml": "mocks: { draft: { takes: 1h } }\n",
  "parent.yml": PARENT,
  "parent.test.yml": PARENT_TESTS,
  "data.test.yml": "workflow: \n",
  "gone.test.yml": "workflow: sub/gone.yml\ncases: [{ name: a }]\n",
  "old.yml": PARENT,
  "empty.yml": "",
  "tangle-lang.toml": SETTINGS,
});

const exists = (name: string) => fs.existsSync(project.path(name));
const problem = (text: string | RegExp) => editor.sees(".markers-panel .monaco-list-row", text);

async function rename(line: number, column: number, name: string): Promise<void> {
  await editor.goTo(line, column);
  await editor.page.keyboard.press("F2");
  await editor.page.locator(".rename-box input").fill(name);
  await editor.page.keyboard.press("Enter");
}

async function renameFile(from: string, to: string): Promise<void> {
  const item = (name: string) => editor.page.locator(".explorer-item", { hasText: name });
  await item(from).click();
  await editor.page.keyboard.press("F2");
  await editor.page.locator(".explorer-item input").fill(to);
  await editor.page.keyboard.press("Enter");
  await editor.page.getByRole("button", { name: "OK", exact: true }).click();
  await item(to).waitFor();
}

/** Accepts an entry of the list of completions, which must be open or about to open. */
async function accept(label: RegExp): Promise<void> {
  const rows = editor.page.locator(".suggest-widget.visible .monaco-list-row");
  await rows.filter({ has: editor.page.locator(".label-name", { hasText: label }) }).click();
}

/** A search is short and may be over already, so the file is changed until one is seen. */
async function workerOf(server: number, name: string): Promise<string> {
  for (let looks = 0; looks < 36_000; looks++) {
    if (looks % 1000 === 0) fs.appendFileSync(project.path(name), "# again\n");
    const [worker] = fs.readFileSync(`/proc/${server}/task/${server}/children`, "utf8").split(" ");
    if (worker) return worker;
    await delay(10);
  }
  return assert.fail("no search was started");
}

step("a case whose name holds an expression can be run", async () => {
  await editor.openFromExplorer("parent.yml");
  await editor.choose(() => editor.lens("Run locally").click(), "it expands");
  await editor.sees(".xterm-rows", /script\.run[^]*succeeded/);
  await editor.command("View: Toggle Panel Visibility");
});

step("a rename that would change a script's keys is refused", async () => {
  await editor.openFromExplorer("parent.yml");
  await rename(4, 10, "start");
  await editor.sees(".monaco-editor-overlaymessage, .notification-toast", "hands a script the key");
  await editor.page.keyboard.press("Escape");
});

step("a parent's input has hover, and leads to the child's read", async () => {
  await editor.goTo(5, 52);
  await editor.hover("Read by draft");
  await editor.page.keyboard.press("Escape");
  await editor.page.keyboard.press("F12");
  await editor.sees(".tab.active", /^child\.yml/);
  await editor.sees("#status\\.editor\\.selection", "Ln 5, Col 66");
});

step("renames reach a parent's view of the child's run, and a file that is new", async () => {
  await rename(4, 10, "first");
  await editor.sees(".view-line", /id:\sfirst/);
  project.write("many/1/new.test.yml", "workflow: ../../child.yml\ncases:\n  - name: a\n");
  fs.appendFileSync(project.path("many/1/new.test.yml"), "    expect: { ran: [first, edit] }\n");
  await rename(4, 10, "second");
  await editor.saved(() => {
    assert.match(project.read("parent.test.yml"), /run\.steps\.second\.visits/);
    assert.match(project.read("many/1/new.test.yml"), /\[second, edit\]/);
  });
});

step("accepting a field keeps the closing brace, however fast it is typed", async () => {
  await editor.openFromExplorer("child.yml");
  await editor.goTo(9, 21);
  for (let count = 1; count <= 8; count++) {
    await editor.page.keyboard.type("${steps.second.te");
    await accept(/^text$/);
    await editor.page.keyboard.press("End");
    await editor.page.keyboard.press("ArrowLeft");
  }
  await editor.saved(() => {
    assert(project.read("child.yml").endsWith(`"Edit ${"${steps.second.text}".repeat(8)}"\n`));
  });
});

step("a test's workflow, its blocks and a mock's output are completed, list by list", async () => {
  await editor.openFromExplorer("data.test.yml");
  await editor.goTo(1, 11);
  await editor.page.keyboard.type("chi");
  await editor.page.keyboard.press("Control+Space");
  await accept(/^child\.yml$/);
  await editor.goTo(2, 1);
  await editor.page.keyboard.press("Control+Space");
  for (const label of [/^defaults$/, /^mocks$/, /^second$/, /^output$/, /^text$/]) {
    await accept(label);
  }
  await editor.page.keyboard.insertText("Hello\n");
  await editor.saved(() => {
    assert.match(project.read("data.test.yml"), /^ {4}second:\n {6}output:\n {8}text: Hello$/m);
  });
});

step("a workflow is renamed twice while the configuration is not saved", async () => {
  await editor.openFromExplorer("tangle-lang.toml");
  await editor.goTo(1, 1);
  await editor.page.keyboard.insertText("# not saved\n");
  await renameFile("child.yml", "kid.yml");
  await renameFile("kid.yml", "junior.yml");
  await editor.saved(() => {
    const wanted = `# not saved\n${SETTINGS.replace("child.yml", "junior.yml")}`;
    assert.equal(project.read("tangle-lang.toml"), wanted);
    assert(exists("junior.late.scenario.yml") && !exists("child.late.scenario.yml"));
  });
});

step("an excluded file says so, and messages name files from the project", async () => {
  await editor.command("View: Close All Editors");
  await editor.openFromExplorer("old.yml");
  await editor.command("Problems: Focus on Problems View");
  await problem("this file is not checked");
  await editor.openFromExplorer("gone.test.yml");
  await problem(/there is no file sub\/gone\.yml/);
});

step("a deleted child is a problem", async () => {
  await editor.openFromExplorer("parent.yml");
  fs.rmSync(project.path("junior.yml"));
  await problem(/there is no file junior\.yml/);
});

step("a killed server leaves no process behind", async () => {
  const server = project.starts("lsp").at(-1) ?? assert.fail("no server was started");
  await editor.openFile("w7.yml");
  const worker = await workerOf(server, "many/7/w7.yml");
  process.kill(server, "SIGKILL");
  await eventually(() => {
    const status = `/proc/${worker}/status`;
    assert(!fs.existsSync(status) || fs.readFileSync(status, "utf8").includes("zombie"));
  });
});

step("an empty file says that the program is missing", async () => {
  await editor.command("View: Close All Editors");
  fs.renameSync(project.program, `${project.program}.away`);
  await editor.reload();
  await editor.openFile("empty.yml");
  await editor.sees(".notification-toast", "tangle-lang was not found");
});
