/** Writing a script: TypeScript's help, comments, and the step around it. */

import assert from "node:assert/strict";
import { eventually } from "./editor";
import { session } from "./session";

const COUNT = `name: count
on: { webhook: {} }
do:
  - id: stats
    script.run:
      input: { title: "\${trigger.title}" }
      source: |
        export default async function run(input) {
          const [words] = [input.title.split(" ")];
          return { total: words.lenght };
        }
  - id: report
    agent.run: { profile: writer, prompt: "\${steps.stats.total}" }
`;

const { editor, project, step } = session({ "count.yml": COUNT });

const holds = (pattern: RegExp) =>
  editor.saved(() => {
    assert.match(project.read("count.yml"), pattern);
  });

async function complete(label: RegExp): Promise<void> {
  await editor.page.keyboard.press("Control+Space");
  const rows = editor.page.locator(".suggest-widget .monaco-list-row");
  await rows.filter({ has: editor.page.locator(".label-name", { hasText: label }) }).click();
}

/** The extension hears of the cursor's new place a moment after the editor shows it. */
async function toggleComment(line: number, commented: RegExp): Promise<void> {
  await editor.goTo(line, 9);
  await eventually(
    async () => {
      await editor.page.keyboard.press("Control+/");
      await editor.page.locator(".view-line", { hasText: commented }).waitFor({ timeout: 5000 });
    },
    () => editor.page.keyboard.press("Control+z"),
  );
  await editor.page.keyboard.press("Control+/");
}

step("a misspelt member is marked, and its quick fix corrects it", async () => {
  await editor.openFile("count.yml");
  await editor.sees(".squiggly-error");
  await editor.goTo(10, 35);
  await editor.codeAction("Write `length`");
  await holds(/words\.length/);
});

step("a script has TypeScript's hover and completion", async () => {
  await editor.goTo(9, 19);
  await editor.hover(/words: string\[\]/);
  await editor.page.keyboard.press("Escape");
  await editor.goTo(9, 39);
  await editor.page.keyboard.type(".toLow");
  await complete(/^toLowerCase$/);
  await editor.page.keyboard.insertText("()");
  await holds(/input\.title\.toLowerCase\(\)\.split/);
});

step("Toggle Comment writes // in a script, and # outside it", async () => {
  await toggleComment(9, /^\s*\/\/\sconst\s\[words/);
  await toggleComment(13, /^\s*#\sagent\.run/);
});

step("renaming a returned field renames its readers", async () => {
  await editor.goTo(10, 22);
  await editor.page.keyboard.press("F2");
  await editor.page.locator(".rename-box input").fill("count");
  await editor.page.keyboard.press("Enter");
  await holds(/\{ count: words[^]*steps\.stats\.count/);
});

step("a new script.run starts as a whole function", async () => {
  await editor.goTo(14, 1);
  await editor.page.keyboard.insertText("  - script.r");
  await complete(/^script\.run$/);
  await holds(/- script\.run:\n {6}source: \|\n {8}export default async function run\(input\) \{/);
  assert.equal(project.command("validate", "--typescript", "--strict").status, 0);
});
