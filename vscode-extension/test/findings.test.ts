/** From a finding or a failed test to the run behind it, and the commands that search further. */

import assert from "node:assert/strict";
import { eventually } from "./editor";
import { RELEASE } from "./release";
import { session } from "./session";

const CARELESS = `name: careless
on: { webhook: {} }
do:
  - id: ask
    decision: { title: Merge?, options: [approve, reject], timeout: 1h, onTimeout: default, default: reject }
  - id: merge
    integration.invoke:
      path: github.pulls.merge
      input: { owner: acme, repo: shop, pull_number: 1 }
`;
const TESTS = `workflow: release.yml
defaults:
  trigger: { webhook: {} }
  mocks: { review: { output: { text: READY } } }
cases:
  - name: a yes ships
    pinned: true
    answers: { gate: { choice: ship } }
  - name: a review fails
    mocks: { review: { error: the model is down } }
    expect: { status: succeeded }
properties:
  - { name: it never fails, ends: [succeeded] }
  - { name: it asks once, step: gate, atMost: 1 }
`;
const CARD = `name: card
on: { provider_event: { connection: github, event: issues, actions: [opened] } }
do:
  - id: parse
    script.run:
      input: { card: '{"title": "\${trigger.payload.issue.title}"}' }
      source: |
        export default (input) => JSON.parse(input.card);
`;
const relay = (name: string, action: string, tool: string, input: string) => `name: ${name}
on: { provider_event: { connection: github, event: ${action}, repo: acme/shop } }
do:
  - id: send
    integration.invoke:
      path: github.issues.${tool}
      input: { owner: acme, repo: shop, ${input} }
`;

const { editor, project, step } = session({
  "careless.yml": CARELESS,
  "release.yml": RELEASE,
  "release.test.yml": TESTS,
  "card.yml": CARD,
  "ping.yml": relay("ping", "issues", "createComment", "issue_number: 1, body: Hello"),
  "pong.yml": relay("pong", "issue_comment", "create", "title: Hello"),
});

const test = (label: string) => editor.page.locator(`.test-explorer [aria-label^='${label}']`);
const problem = (hasText: RegExp) =>
  editor.page.locator(".markers-panel .monaco-list-row", { hasText }).first();

async function actOnFinding(title: RegExp): Promise<void> {
  await editor.openFile("careless.yml");
  await editor.goTo(7, 8);
  await editor.codeAction(title);
}

const press = (hasText: string) =>
  editor.page.locator(".floating-click-widget", { hasText }).click();

async function peekAt(name: string): Promise<void> {
  await test(name).click();
  await editor.command("Test: Peek Output");
  await editor.sees(".peekview-title", name);
}

step("a finding's run is played without a question, and opens the graph", async () => {
  await actOnFinding(/Show the run/);
  await editor.box("ask").filter({ hasText: "chose reject" }).waitFor();
  await editor.box("merge").filter({ hasText: "succeeded" }).waitFor();
  await editor.sees(".xterm-rows", /reject[^]*github\.pulls\.merge/);
});

step("saving that run opens the case, says what to change, and adds no duplicate", async () => {
  await actOnFinding(/Save the run/);
  await editor.sees(".notification-toast", "change its `expect`");
  await editor.sees(".tab.active", "careless.test.yml");
  await editor.sees("#status\\.editor\\.selection", "(6 selected)");
  await editor.saved(() => {
    assert.equal(project.command("test", "careless.yml").status, 0);
  });
  await actOnFinding(/Open the test case/);
  await editor.sees(".tab.active", "careless.test.yml");
  assert.equal(project.read("careless.test.yml").match(/- name:/g)?.length, 1);
  await editor.command("View: Close All Editors");
});

step("the Testing view says why a run failed, and gives a property's shortest run", async () => {
  project.command("test", "--update", "release.yml");
  project.write("release.yml", RELEASE.replace("Shipped.", "Released."));
  await editor.openFile("release.test.yml");
  await editor.command("Testing: Focus on Test Explorer View");
  await test("release.test.yml").locator(".monaco-tl-twistie.collapsed").click();
  await editor.command("Test: Run All Tests");
  await editor.sees(".test-explorer .result-summary", "2/5");
  await editor.command("View: Toggle Maximized Panel");
  await editor.sees(".xterm-rows", /The\srun\sfailed.*the\smodel\sis\sdown/);
  await editor.sees(".xterm-rows", /A\srun\sthat\sbreaks\sit:[^]*review\s\(agent\.run\)/);
  await editor.command("View: Toggle Panel Visibility");
});

step("each property has an accessible name of its own", async () => {
  await test("it never fails (every run) (Failed)").waitFor();
  await test("it asks once (every run) (Passed)").waitFor();
});

step("a failure leads into the inspector, without running again", async () => {
  const starts = project.starts("test").length;
  await peekAt("a review fails");
  await press("Inspect Run");
  await editor.graph.getByRole("region", { name: "Error" }).getByText("model is down").waitFor();
  assert.equal(project.starts("test").length, starts);
  await editor.command("View: Close All Editors");
});

step("a changed pin is a diff, which can be accepted", async () => {
  await peekAt("a yes ships");
  await editor.sees(".monaco-diff-editor .modified .view-line", "Released.");
  await press("Accept Pin");
  await test("a yes ships (Passed)").waitFor();
  assert.match(project.read("release.test.pins"), /Released\./);
});

step("an edit marks the results that it may change as outdated", async () => {
  await editor.command("Test: Run All Tests");
  await editor.sees(".test-explorer .result-summary", "3/5");
  const outdated = editor.page.locator(".test-explorer .monaco-list-row:has(.retired)");
  await eventually(async () => {
    assert.equal(await outdated.count(), 0); // the tree is drawn later than the summary
  });
  await editor.openFile("release.yml");
  await editor.goTo(1, 14);
  await editor.page.keyboard.type("s");
  await outdated.filter({ hasText: "a yes ships" }).waitFor();
  assert.equal(await outdated.filter({ hasText: "careless" }).count(), 0);
  await editor.command("File: Revert File");
});

step("simulate shows a finding at its line, with its run", async () => {
  await editor.openFile("card.yml");
  await editor.lens("Run locally").waitFor();
  await editor.command("Tangle: Simulate");
  await problem(/SyntaxError.*tangle simulate.*Ln 8,/).click();
  await editor.openFile("card.yml");
  await editor.codeAction(/Show the run/);
  await editor.graph.getByRole("region", { name: "Error" }).getByText("SyntaxError").waitFor();
  await editor.command("View: Close All Editors");
});

step("the mutants that no test notices show at their lines, until an edit", async () => {
  const cases = "cases: [{ name: it runs, expect: { status: succeeded } }]";
  project.write("release.test.yml", `workflow: release.yml\n${cases}\n`);
  project.command("test", "--update", "release.yml");
  await editor.openFile("release.yml");
  await editor.lens("Run locally").waitFor();
  await editor.command("Tangle: Check the Tests with Mutants");
  await problem(/no test (notices|reaches) this change.*Ln 11,/).waitFor();
  await editor.openFile("release.yml");
  await editor.page.keyboard.press("Enter");
  await problem(/tangle mutate/).waitFor({ state: "hidden" });
  await editor.command("File: Revert File");
});

step("the fleet's picture leads to its workflows, and a loop shows at its line", async () => {
  await editor.command("Tangle: Show Fleet");
  await editor.box("pong").waitFor();
  await problem(/start each other for ever.*tangle explore.*Ln 6,/).waitFor();
  await editor.box("ping").click();
  await editor.sees(".tab.active", "ping.yml");
});
