/** The Testing view agrees with `tangle-lang test`, whatever happens to the files. */

import assert from "node:assert/strict";
import * as fs from "node:fs";
import { eventually } from "./editor";
import { RELEASE, RELEASE_TESTS } from "./release";
import { session } from "./session";

const TESTS = "release.test.yml";
const inFolder = RELEASE_TESTS.replace("release.yml", "../release.yml");

const { editor, project, step } = session({
  "release.yml": RELEASE,
  [TESTS]: RELEASE_TESTS,
  "more/more.test.yml": inFolder,
  "drafts/draft.test.yml": inFolder,
  "compose.test.yml": "services: { web: { image: x } }\n",
});

const row = (hasText: string) =>
  editor.page.locator(".test-explorer .monaco-list-row", { hasText });

async function listsFiles(...names: string[]): Promise<void> {
  const rows = editor.page.locator(".test-explorer .monaco-list-row[aria-level='1'] .label");
  await eventually(async () => {
    assert.deepEqual(
      (await rows.allInnerTexts()).map((text) => text.replace(/[\d.]+m?s$/, "")).sort(),
      names,
    );
  });
}

/** Runs them all in the view and then at a shell, where they must end alike. */
async function runAll(passed: number, total: number): Promise<void> {
  await editor.command("Test: Run All Tests");
  await editor.sees(".test-explorer .result-summary", `${passed}/${total}`);
  const { status, stdout } = project.command("test", "--format=json");
  assert.equal((JSON.parse(stdout) as { passed: number }).passed, passed);
  assert.equal(status === 0, passed === total);
}

async function typeAt(line: number, column: number, text: string): Promise<void> {
  await editor.goTo(line, column);
  await editor.page.keyboard.insertText(text);
  await editor.sees(".tab.dirty", TESTS);
}

step("the view lists our test files, and no others", async () => {
  await editor.openFile(TESTS);
  await editor.command("Testing: Focus on Test Explorer View");
  await listsFiles("drafts/draft.test.yml", "more/more.test.yml", TESTS);
  await runAll(6, 6);
});

step("an excluded file and a deleted folder drop out", async () => {
  project.write("tangle-lang.toml", 'exclude = ["drafts"]\n');
  await listsFiles("more/more.test.yml", TESTS);
  fs.renameSync(project.path("more"), project.path("../more"));
  await listsFiles(TESTS);
  await runAll(2, 2);
});

step("a failing case that is not saved yet fails, at its line", async () => {
  await typeAt(13, 1, "  - { name: a new one, expect: { status: failed } }");
  await runAll(2, 3);
  const failure = editor.page.locator(".test-error-content-widget").first();
  const line = editor.page.locator(".view-line", { hasText: /status:\sfailed/ }).first();
  await eventually(async () => {
    const [marker, written] = [await failure.boundingBox(), await line.boundingBox()];
    assert(marker && written && Math.abs(marker.y - written.y) < written.height / 2);
  });
});

step("a failing case that is renamed and not saved still fails", async () => {
  await editor.page.keyboard.press("Escape");
  await typeAt(13, 22, " too");
  await editor.command("Test: Run Test at Cursor");
  await editor.sees(".xterm-rows", /FAIL\sa\snew\sone\stoo/);
});

step("a file with a misspelt key stays, and fails", async () => {
  project.write("other.test.yml", RELEASE_TESTS.replace("cases:", "casses:"));
  project.write(TESTS, RELEASE_TESTS);
  await listsFiles("other.test.yml", TESTS);
  await runAll(2, 3);
  await editor.page.locator(".test-explorer [aria-label^='other.test.yml (Errored)']").waitFor();
});

step("properties are listed and judged as cases are", async () => {
  project.write(
    "other.test.yml",
    `workflow: release.yml
properties:
  - name: nothing ships unapproved
    before: announce
    that: [{ path: steps.gate.choice, op: eq, value: ship }]
  - { name: it never fails, ends: [succeeded] }
`,
  );
  await runAll(3, 4);
  await editor.sees(".xterm-rows", /it\snever\sfails:\sthe\srun\sthat\sbroke\sit/);
});

step("a case's path is shown in the graph", async () => {
  await editor.page.keyboard.press("Escape");
  await row(TESTS).locator(".monaco-tl-twistie.collapsed").click();
  await row("a yes ships").click({ button: "right" });
  await editor.menuItem("Inspect Run");
  await editor.box("gate").filter({ hasText: "chose ship" }).waitFor();
});

step("a broken configuration is an error, and not an empty view", async () => {
  project.write("tangle-lang.toml", "exclude = 3\n");
  await listsFiles(project.folder);
  await editor.command("Test: Run All Tests");
  await editor.sees(".test-explorer .result-summary", "0/1");
});
