/** One session of a user, in order. Every wait is for something to appear, never for time. */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import { after, before, test } from "node:test";
import { Editor, VENV } from "./editor";

const WORKFLOW = "notes.yml";
const TEXT = `name: notes
on: { webhook: {} }
do:
  - id: draft
    needs:
      - id: edit
        when: { path: steps.edit.text, op: contains, value: redo }
    agent.run:
      profile: writer
      prompt: "Write about \${trigger.topic}"
      timout: 20m
  - id: edit
    agent.run:
      profile: editor
      prompt: "Say redo or fine: \${steps.draft.text}"
  - id: count
    if: { path: "steps[1].text", op: contains, value: fine }
    script.run:
      input: { text: "\${steps.draft.text}" }
      source: |
        export default function run(input: { text: string }) {
          return { words: input.text.split(" ").length };
        }
  - id: gate
    decision:
      title: "Publish \${steps.count.words} words?"
      options: [publish, drop]
  - id: post
    if: { path: "steps[3].choice", op: eq, value: publish }
    integration.invoke:
      path: slack.post_message
      input:
        channel: "#news"
        text: "Out: "
`;

const editor = new Editor();

before(async () => {
  const folder = editor.folder;
  fs.mkdirSync(folder);
  fs.writeFileSync(path.join(folder, WORKFLOW), TEXT);
  fs.writeFileSync(path.join(folder, "compose.test.yml"), "services: { web: { image: x } }\n");
  execFileSync(path.join(VENV, "bin/tangle-lang"), ["init", "--dir", folder]);
  // The workspace's own program, which notes each start.
  fs.mkdirSync(path.join(folder, ".venv/bin"), { recursive: true });
  const script = `#!/bin/sh\necho "$1" >> "$0.log"\nexec "${VENV}/bin/tangle-lang" "$@"\n`;
  fs.writeFileSync(programIn(folder), script, { mode: 0o755 });
  await editor.open();
});

after(() => editor.close());

let hasFailed = false;

/** Each step builds on the ones before, so after a failure the rest would only wait in vain. */
function step(name: string, act: () => Promise<void>): void {
  void test(name, { timeout: 300_000 }, async (context) => {
    if (hasFailed) {
      context.skip();
      return;
    }
    hasFailed = true;
    try {
      await act();
      hasFailed = false;
    } finally {
      await editor.screenshot(name.replaceAll(/\W+/g, "-"));
    }
  });
}

function programIn(folder: string): string {
  return path.join(folder, ".venv/bin/tangle-lang");
}

function starts(): string[] {
  const log = `${programIn(editor.folder)}.log`;
  return fs.existsSync(log) ? fs.readFileSync(log, "utf8").trim().split("\n") : [];
}

const box = (text: string) => editor.graph.locator(".node", { hasText: text }).first();

step("no program runs until the workspace is trusted", async () => {
  await editor.openFile(WORKFLOW);
  await editor.sees(".notification-toast", "until you trust this workspace");
  assert.deepEqual(starts(), []);
  await editor.page.getByRole("button", { name: "Manage Trust" }).click();
  await editor.page
    .getByRole("button", { name: /^Trust\b/ })
    .first()
    .click();
  await editor.sees(".workspace-trust-title", "You trust this folder");
  await editor.page.locator(".monaco-modal-editor-block .codicon-close").first().click();
  await editor.openFile(WORKFLOW);
});

step("a mistake gets a squiggle", async () => {
  await editor.sees(".squiggly-error");
  await editor.sees("#status\\.editor\\.mode", "YAML");
});

step("the graph marks the step with the error", async () => {
  await editor.command("View: Toggle Primary Side Bar Visibility");
  await editor.page.locator(".codelens-decoration a", { hasText: "Show graph" }).click();
  await box("1 error").waitFor();
  assert.match((await box("1 error").textContent()) ?? "", /^\s*draft\n.*timout/s);
});

step("the graph's page runs no script but its own", async () => {
  const ran = await editor.graph.locator("body").evaluate((body) => {
    const script = document.createElement("script");
    script.textContent = "document.body.dataset.ran = 'yes'";
    body.append(script);
    return body.dataset.ran;
  });
  assert.equal(ran, undefined);
});

step("a click in the graph jumps to the step", async () => {
  await box("slack.post_message").click();
  await editor.sees("#status\\.editor\\.selection", "Ln 28, Col 13 (4 selected)");
});

step("fields are completed inside an expression", async () => {
  await editor.goTo(34, 21);
  await editor.page.keyboard.type("${steps.draft.");
  await editor.sees(".suggest-widget .monaco-list-row", "finalMessage");
  await box("slack.post_message").getByText("1 error").waitFor();
  await editor.screenshot("completion");
  await editor.page.locator(".suggest-widget .monaco-list-row", { hasText: /^text/ }).click();
  await editor.sees(".view-line", /Out:\s\$\{steps\.draft\.text\}"/);
});

step("a quick fix mends the mistake, and the graph follows", async () => {
  await editor.goTo(11, 9);
  await editor.sees(".lightBulbWidget, .codicon-gutter-lightbulb, [class*=gutter-lightbulb]");
  await editor.page.keyboard.press("Control+.");
  await editor.sees(".action-widget .monaco-list-row.focused", "timeout");
  await editor.page.keyboard.press("Enter");
  await editor.sees(".view-line", /timeout:\s20m/);
  await box("1 error").waitFor({ state: "detached" });
});

step("a rename reaches the expressions and the graph", async () => {
  await editor.goTo(4, 10);
  await editor.page.keyboard.press("F2");
  await editor.page.locator(".rename-box input").fill("first-draft");
  await editor.page.keyboard.press("Enter");
  await editor.sees(".view-line", 'steps[\\"first-draft\\"].text');
  await box("first-draft").waitFor();
});

step("the graph follows the theme", async () => {
  await editor.command("Preferences: Toggle between Light/Dark Themes");
  await editor.graph.locator('text[fill="#1b2028"]').first().waitFor();
});

step("the lens runs the workflow and shows the timeline", async () => {
  await editor.page.locator(".codelens-decoration a", { hasText: "Run locally" }).click();
  await editor.sees(".xterm-rows", /Option\s\(Enter/);
  await editor.page.locator(".xterm-screen").click();
  await editor.page.keyboard.type("publish\n\n");
  await editor.sees(".xterm-rows", /slack\.post_message[^]*succeeded/);
});

step("tests run in the Testing view, and a failure is at its line", async () => {
  const file = path.join(editor.folder, "hello.test.yml");
  fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace("calls: 2", "calls: 3"));
  await editor.command("View: Close All Editor Groups");
  await editor.command("Testing: Focus on Test Explorer View");
  await editor.sees(".test-explorer .monaco-list-row", "hello.test.yml");
  assert.equal(await editor.page.locator(".test-explorer .monaco-list-row").count(), 1);
  await editor.command("Test: Run All Tests");
  await editor.sees(".test-explorer .result-summary", "1/2");
  await editor.openFile("hello.test.yml");
  const failure = editor.page.locator(".test-error-content-widget").first();
  const line = editor.page.locator(".view-line", { hasText: /calls:\s3/ });
  await failure.waitFor();
  const [marker, written] = [await failure.boundingBox(), await line.boundingBox()];
  assert(marker && written && Math.abs(marker.y - written.y) < written.height / 2);
});

step("a restart with no program says how to install it, and then finds it", async () => {
  const program = programIn(editor.folder);
  await editor.openFile(WORKFLOW);
  fs.renameSync(program, `${program}.away`);
  await editor.command("Tangle: Restart Language Server");
  await editor.sees(".notification-toast", "pip install");
  await editor.page.locator(".codelens-decoration a").first().waitFor({ state: "hidden" });
  fs.renameSync(`${program}.away`, program);
  await editor.page.getByRole("button", { name: "Try Again" }).click();
  await editor.sees(".codelens-decoration a", "Run locally");
  assert.equal(starts().filter((command) => command === "lsp").length, 2);
});
