/** Running a workflow from the editor, and seeing its path in the graph. */

import assert from "node:assert/strict";
import * as fs from "node:fs";
import { eventually } from "./editor";
import { RELEASE, RELEASE_TESTS } from "./release";
import { session } from "./session";

const { editor, project, step } = session({
  "release.yml": RELEASE,
  "release.test.yml": RELEASE_TESTS,
  "broken.yml": RELEASE.replace("timeout: 4h", "timout: 4h"),
});

const ASKS_VERDICT = /What\sdoes\sthe\sagent[^]*READY/;
const marked = (name: string, hasText: string) => editor.box(name).filter({ hasText }).waitFor();

async function runLocally(choice: string | RegExp): Promise<void> {
  await editor.choose(() => editor.lens("Run locally").click(), choice);
}

step("a run asks for the agent's verdict, and so reaches the decision", async () => {
  await editor.openFile("release.yml");
  await editor.command("View: Toggle Primary Side Bar Visibility");
  await editor.lens("Show graph").click();
  await editor.box("gate").waitFor();
  await runLocally("answer its questions");
  await editor.answer(ASKS_VERDICT, "1");
  await editor.answer(/hold[^]*Option/, "ship");
  await editor.answer(/Note/, "");
  await editor.sees(".xterm-rows", /slack\.post_message[^]*succeeded/);
});

step("the graph shows the latest run, with the option chosen", async () => {
  await marked("gate", "chose ship");
  await marked("announce", "succeeded");
});

step("a test case can be run", async () => {
  await runLocally("silence holds");
  await marked("gate", "chose hold at the timeout");
  await marked("announce", "skipped");
});

step("a run to a step finds its own way there", async () => {
  await editor.goTo(19, 5);
  await editor.command("Tangle: Run to This Step");
  await editor.graph.getByRole("button", { name: "to announce" }).waitFor();
  await marked("announce", "succeeded");
  await editor.lens("Run to this step").first().click();
  await editor.graph.getByRole("button", { name: "to review" }).waitFor();
});

step("the graph shows the path of a selected case, until it is closed", async () => {
  await editor.choose(() => editor.graph.locator("#run").click(), "a yes ships");
  await editor.graph.getByRole("button", { name: "a yes ships" }).waitFor();
  await marked("gate", "chose ship");
  await editor.graph.getByLabel("Close the run").click();
  await editor.graph.getByRole("button", { name: "Inspect a run" }).waitFor();
  await editor.box("review").click();
});

step("a workflow with errors shows them, and does not fail to launch", async () => {
  await editor.openFile("broken.yml");
  await editor.command("Tangle: Run Workflow");
  await editor.sees(".xterm-rows", /error\[unknown_key/);
  await eventually(() => {
    assert(!project.starts("run").some(isAlive));
  });
  await editor.sees(".xterm-rows", /timeout/);
  assert.doesNotMatch(await editor.page.locator("body").innerText(), /failed\sto\slaunch/);
});

step("a second run takes the place of one that waits for an answer", async () => {
  await editor.openFile("release.yml");
  await runLocally("answer its questions");
  await editor.sees(".xterm-rows", ASKS_VERDICT);
  await runLocally("a yes ships");
  await editor.graph.getByRole("button", { name: "latest run (a yes ships)" }).waitFor();
  assert(!project.starts("run").some(isAlive));
});

step("a reload leaves no run behind", async () => {
  await runLocally("answer its questions");
  await eventually(() => {
    assert(project.starts("run").some(isAlive));
  });
  await editor.sees(".xterm-rows", ASKS_VERDICT);
  await editor.reload();
  await eventually(() => {
    assert.deepEqual(project.starts("run").filter(isAlive), []);
  });
  await editor.graph.getByRole("button", { name: "latest run (a yes ships)" }).waitFor();
  await runLocally("silence holds");
  await marked("gate", "chose hold");
});

/** A busy machine soon gives an id to another process. */
function isAlive(id: number): boolean {
  try {
    return fs.readFileSync(`/proc/${id}/cmdline`, "utf8").includes("tangle-lang\0run\0");
  } catch {
    return false;
  }
}
