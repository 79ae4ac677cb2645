/** A new user's first workflow: trust, findings, completion, the live graph and the settings. */

import assert from "node:assert/strict";
import * as fs from "node:fs";
import { session } from "./session";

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

const { editor, project, step } = session({ [WORKFLOW]: TEXT }, { isTrusted: false });

const box = (text: string) => editor.graph.locator(".node", { hasText: text }).first();

step("no program runs until the workspace is trusted", async () => {
  await editor.openFile(WORKFLOW);
  await editor.sees(".notification-toast", "until you trust this workspace");
  assert.deepEqual(project.starts(), []);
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
  await editor.lens("Show graph").click();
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
  await box("slack.post_message").filter({ hasText: "1 error" }).waitFor();
  await editor.screenshot("completion");
  await editor.page.locator(".suggest-widget .monaco-list-row", { hasText: /^text/ }).click();
  await editor.sees(".view-line", /Out:\s\$\{steps\.draft\.text\}"/);
});

step("a quick fix corrects the mistake, and the graph follows", async () => {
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
  await editor.graph.locator('text[fill="#1b2028"]').first().waitFor({ state: "attached" });
});

step("a restart with no program says how to install it, and then finds it", async () => {
  const program = project.program;
  await editor.openFile(WORKFLOW);
  fs.renameSync(program, `${program}.away`);
  await editor.command("Tangle: Restart Language Server");
  await editor.sees(".notification-toast", "pip install");
  await editor.page.locator(".codelens-decoration a").first().waitFor({ state: "hidden" });
  fs.renameSync(`${program}.away`, program);
  await editor.page.getByRole("button", { name: "Try Again" }).click();
  await editor.sees(".codelens-decoration a", "Run locally");
  assert.equal(project.starts("lsp").length, 2);
});

step("Open Settings reaches tangle.path in a remote window", async () => {
  fs.renameSync(project.program, `${project.program}.away`);
  await editor.command("Tangle: Restart Language Server");
  await editor.page.getByRole("button", { name: "Open Settings" }).click();
  await editor.sees(".setting-item-contents[data-key='tangle.path']");
});
