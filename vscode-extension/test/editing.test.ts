/** Changes that reach across files, quick fixes, completion of blocks, and `explore`'s findings. */

import assert from "node:assert/strict";
import { RELEASE, RELEASE_TESTS } from "./release";
import { session } from "./session";

const PARENT = `name: train
on: { webhook: {} }
do:
  - id: child
    workflow.run: { workflow: wf_release }
  - id: report
    agent.run: { profile: writer, prompt: '\${pick(steps.child, "steps")}' }
`;

const { editor, project, step } = session({
  "release.yml": RELEASE,
  "release.test.yml": RELEASE_TESTS,
  "release.scenario.yml": "answers:\n  gate: { choice: ship }\n",
  "train.yml": PARENT,
  "guard.yml": RELEASE.replace("value: ship", "value: publish"),
  "profile.yml": RELEASE.replace("profile: reviewer", "profile: reviewer\n      timout: soon"),
  "fresh.tangle.yml": "name: fresh\n",
  "tangle-lang.toml": '[workflows]\nwf_release = "release.yml"\n',
});

const isOpen = (name: string) => editor.sees(".tab.active", new RegExp(`^${name}`));

async function rename(line: number, column: number, name: string): Promise<void> {
  await editor.goTo(line, column);
  await editor.page.keyboard.press("F2");
  await editor.page.locator(".rename-box input").fill(name);
  await editor.page.keyboard.press("Enter");
  await editor.sees(".view-line", name);
}

async function complete(typed: string, label: RegExp): Promise<void> {
  await editor.page.keyboard.type(typed);
  await editor.page.keyboard.press("Control+Space");
  const rows = editor.page.locator(".suggest-widget .monaco-list-row");
  await rows.filter({ has: editor.page.locator(".label-name", { hasText: label }) }).click();
}

step("renaming a step reaches its tests and scenarios", async () => {
  await editor.openFile("release.yml");
  await editor.lens("Run locally").waitFor();
  await rename(8, 10, "approval");
  await editor.saved(() => {
    assert.equal(project.read("release.test.yml"), RELEASE_TESTS.replaceAll("gate", "approval"));
    assert.match(project.read("release.scenario.yml"), /^ {2}approval:/m);
    assert.match(project.read("release.yml"), /steps\.approval\.choice/);
  });
});

step("it works from the test file too, on text that is not saved", async () => {
  await editor.openFile("release.test.yml");
  await editor.goTo(13, 1);
  await editor.page.keyboard.insertText("  - { name: new, expect: { ran: [review, approval] } }");
  await rename(9, 9, "consent");
  await editor.saved(() => {
    assert.match(project.read("release.test.yml"), /name: new, .*\[review, consent\]/);
    assert.equal(project.read("release.yml"), RELEASE.replaceAll(/\bgate\b/g, "consent"));
  });
});

step("it follows the unsaved text of a file in another language mode", async () => {
  await editor.openFile("release.scenario.yml");
  await editor.page.locator("#status\\.editor\\.mode").click();
  await editor.page.locator(".quick-input-widget input").fill("Plain Text");
  await editor.choice("Plain Text").click();
  await editor.sees("#status\\.editor\\.mode", "Plain Text");
  await editor.goTo(1, 1);
  await editor.page.keyboard.insertText("# not saved\n");
  await editor.openFile("release.test.yml");
  await rename(9, 9, "leave");
  await editor.saved(() => {
    const wanted = "# not saved\nanswers:\n  leave: { choice: ship }\n";
    assert.equal(project.read("release.scenario.yml"), wanted);
  });
});

step("definition and references cross from a test to its workflow", async () => {
  await editor.goTo(9, 9);
  await editor.page.keyboard.press("F12");
  await isOpen("release.yml");
  await editor.sees("#status\\.editor\\.selection", "Ln 8, Col 9");
  await editor.page.keyboard.press("Shift+F12");
  await editor.sees(".peekview-widget .monaco-list-row", "release.test.yml");
  await editor.sees(".peekview-widget .monaco-list-row", "release.scenario.yml");
  await editor.page.keyboard.press("Escape");
});

step("a rename reaches into a function, and a workflow's id leads to the child", async () => {
  await editor.openFile("train.yml");
  await rename(4, 10, "shipment");
  await editor.sees(".view-line", /pick\(steps\.shipment,/);
  await editor.goTo(5, 35);
  await editor.page.keyboard.press("F12");
  await isOpen("release.yml");
});

step("renaming a workflow's file updates the tests that name it", async () => {
  await editor.page.locator(".explorer-item", { hasText: /^release\.yml/ }).click();
  await editor.page.keyboard.press("F2");
  await editor.page.locator(".explorer-item input").fill("launch.yml");
  await editor.page.keyboard.press("Enter");
  await editor.page.getByRole("button", { name: "OK", exact: true }).click();
  await editor.saved(() => {
    assert.match(project.read("release.test.yml"), /^workflow: launch\.yml$/m);
    assert.match(project.read("tangle-lang.toml"), /wf_release = "launch\.yml"/);
  });
});

step("each option of a decision is a quick fix for a guard on another", async () => {
  await editor.openFile("guard.yml");
  await editor.goTo(21, 59);
  await editor.codeAction("hold");
  await editor.sees(".view-line", /value:\shold/);
  await editor.page.keyboard.press("Control+z");
  await editor.goTo(21, 59);
  await editor.codeAction("ship");
  await editor.sees(".view-line", /value:\sship/);
});

step("a misspelt key does not hide the fault in its value", async () => {
  await editor.openFile("profile.yml");
  await editor.command("Problems: Focus on Problems View");
  await editor.sees(".markers-panel .monaco-list-row", /timout.*unknown_key/);
  await editor.sees(".markers-panel .monaco-list-row", /Ln\s7,\sCol\s15/);
  await editor.command("View: Toggle Panel Visibility");
});

step("accepting `on` or `do` opens its block, and no snippet stays active", async () => {
  await editor.openFile("fresh.tangle.yml");
  await editor.goTo(2, 1);
  await complete("o", /^on$/);
  await editor.sees("#status\\.editor\\.selection", "Ln 3, Col 3");
  await complete("webh", /^webhook$/);
  await editor.page.keyboard.press("Control+Enter");
  await editor.page.keyboard.press("Shift+Tab");
  await complete("d", /^do$/);
  await editor.sees("#status\\.editor\\.selection", "Ln 5, Col 5");
  await complete("i", /^id$/);
  await editor.page.keyboard.type("nap\n");
  await complete("wait.t", /^wait\.timer$/);
  await editor.page.keyboard.type("60\n");
  const tabStops = editor.page.locator(".snippet-placeholder, .finish-snippet-placeholder");
  await editor.sees(".view-line", /seconds:\s60/);
  assert.equal(await tabStops.count(), 0);
  await editor.saved(() => {
    assert.match(
      project.read("fresh.tangle.yml"),
      /^on:\n {2}webhook: \{\}\ndo:\n {2}- id: nap\n/m,
    );
  });
});
