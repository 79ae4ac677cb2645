/** Finding out why a case failed, in a small window with the terminal open. */

import assert from "node:assert/strict";
import { eventually } from "./editor";
import { session } from "./session";

const LOOP = `name: loop
maxNodeVisits: 2
on: { webhook: {} }
do:
  - id: draft
    needs:
      - id: review
        when: { path: steps.review.text, op: contains, value: REVISE }
    agent.run:
      profile: writer
      prompt: |
        Write it again, with \${trigger.token}.
        \${steps.review.text}
  - id: count
    script.run:
      input: { drafts: "\${history.draft}" }
      source: |
        import * as state from "../state.mjs";
        export default async (input) => {
          const drafts = JSON.parse(input.drafts);
          console.log("counting\\ndraft " + drafts.length);
          await state.set("drafts", drafts.length);
        };
  - id: review
    agent.run: { profile: editor, prompt: Review it. }
  - id: publish
    if:
      all:
        - { path: steps.review.text, op: contains, value: APPROVE }
        - { not: { path: steps.review.text, op: contains, value: REVISE } }
    workflow.run: { workflow: wf_post }
  - id: announce
    if:
      all:
        - { path: trigger.token, op: contains, value: "-live-" }
        - { path: steps.publish, op: exists }
    notify: { url: "https://example.com/news" }
`;
const POST = `name: post
on: { webhook: {} }
do:
  - id: upload
    agent.run: { profile: poster, prompt: Upload it. }
    onError: continue
`;
const TOKEN = "horse-live-battery-9";
const MARKUP = "<b id=injected>bold</b> ``` [link](https://example.com)";
const SECOND_REVIEW = `APPROVE ${"and so on ".repeat(30)}but do REVISE the title`;
const TESTS = `workflow: loop.yml
cases:
  - name: the editor is never content
    trigger: { webhook: { token: ${TOKEN} } }
    mocks: { review: { output: { text: APPROVE } } }
    workflows: { wf_post: { mocks: { upload: { error: the disk is full } } } }
    meanwhile: [{ at: 1h }]
    expect: { status: succeeded }
    then:
      - mocks:
          review:
            - output: { text: ${JSON.stringify(`REVISE\n${MARKUP}`)} }
            - output: { text: ${SECOND_REVIEW} }
        expect: { status: succeeded }
`;

const { editor, step } = session({
  "loop.yml": LOOP,
  "post.yml": POST,
  "loop.test.yml": TESTS,
  "tangle-lang.toml": '[workflows]\nwf_post = "post.yml"\n',
});

const lineOf = (text: string) => LOOP.split("\n").findIndex((line) => line.includes(text)) + 1;
const press = (name: string | RegExp) => editor.graph.getByRole("button", { name }).click();
const shows = (selector: string, hasText: string | RegExp) =>
  editor.graph.locator(selector, { hasText }).first().waitFor();
const section = (name: string) => editor.graph.getByRole("region", { name });

function isChosen(list: string, label: RegExp): Promise<void> {
  return eventually(async () => {
    assert.match((await editor.graph.locator(`${list} :checked`).textContent()) ?? "", label);
  });
}

async function select(name: string, round?: number): Promise<void> {
  await editor.box(name).press("Enter");
  await isChosen("#visits", new RegExp(name));
  if (!round) return;
  await press(`Round ${round},`);
  await editor.graph.getByRole("button", { name: `Round ${round},`, pressed: true }).waitFor();
}

async function hoverAt(text: string, wanted: RegExp): Promise<string> {
  const line = lineOf(text);
  await editor.page.locator(".tab", { hasText: /^loop\.yml/ }).click();
  await editor.goTo(line, (LOOP.split("\n")[line - 1] ?? "").indexOf(text) + 4);
  return editor.hover(wanted);
}

step("the inspector opens at the run that failed, and at its step", async () => {
  await editor.page.setViewportSize({ width: 1280, height: 720 });
  await editor.openFile("loop.yml");
  await editor.command("View: Toggle Primary Side Bar Visibility");
  await editor.lens("Show graph").click();
  await editor.box("draft").waitFor();
  await editor.command("View: Toggle Terminal");
  await editor.sees(".xterm-rows", /\S/); // It takes the focus when its shell starts.
  await editor.choose(() => press("Inspect a run"), "never content");
  await isChosen("#runs", /✕ then\.0/);
  await isChosen("#visits", /draft, round 2/);
  await shows("#outcome", /expected "succeeded", got "failed"/);
});

step("a step shows its whole input in each round, as text and without credentials", async () => {
  const prompt = section("Input").locator("pre");
  const stars = "*".repeat(TOKEN.length);
  assert.equal(await prompt.innerText(), `Write it again, with ${stars}.\nREVISE\n${MARKUP}\n`);
  assert.equal(await editor.graph.locator("#injected").count(), 0);
  await select("draft", 1);
  assert.doesNotMatch(await prompt.innerText(), /REVISE/);
  await select("review", 2);
  await section("Output").getByText(SECOND_REVIEW).waitFor();
});

step("stepping shows the logs and the state at each point", async () => {
  await press("Step back");
  await isChosen("#visits", /count, round 2/);
  assert.match(await section("Logs").locator("pre").innerText(), /^counting\ndraft 2/);
  await section("State").getByText("drafts: 2").waitFor();
  await editor.page.keyboard.press(",");
  await section("State").getByText("drafts: 1").waitFor();
  await press("Step forward");
  await section("State").getByText("drafts: 2").waitFor();
});

step("the trigger shows the state that the run before left", async () => {
  await editor.graph.locator("#visits").selectOption({ label: "The trigger" });
  await section("State before the run").getByText("drafts: 1").waitFor();
});

step("a false guard names its deciding clause, and the words that matched", async () => {
  await select("publish", 2);
  const reason = await editor.graph.locator(".because").innerText();
  assert.match(reason, /contains "REVISE"[^]*is false[^]*but do REVISE the title/);
  assert.doesNotMatch(reason, /APPROVE/);
});

step("a hover gives a condition's or an expression's value in that round", async () => {
  await hoverAt("{ not:", /publish,\sround\s2[^]*condition\sis\sfalse[^]*do\sREVISE\sthe\stitle/);
  const hover = await hoverAt(
    "${steps.review.text}",
    /^\s*In\sthis\srun:\sdraft,\sround\s2[^]*injected/,
  );
  assert.doesNotMatch(hover, /<b |<a /);
  assert(!(await hoverAt("${trigger.token}", /\*{8}/)).includes(TOKEN));
  await select("draft", 1);
  await hoverAt("${steps.review.text}", /draft,\sround\s1[^]*read\snothing/);
  await editor.page.keyboard.press("Escape");
});

step("the ending, the failed step and the counts show at any zoom", async () => {
  for (let clicks = 0; clicks < 4; clicks++) await press("Zoom out");
  await editor.graph.locator(".distant").waitFor();
  await shows("#outcome", /Failed.*draft.*maxNodeVisits/);
  for (const [box, gist] of Object.entries({ s0: "×2 out of visits", s2: "×2" })) {
    const label = editor.graph.locator(`.label[data-box=${box}] .gist`, { hasText: gist });
    assert(((await label.boundingBox())?.height ?? 0) >= 10);
  }
  assert.equal(await editor.box("draft").getAttribute("data-state"), "failed");
  const strokeOf = (hasText: RegExp) =>
    editor.graph.locator(".edge", { hasText }).locator("path").first().getAttribute("stroke");
  assert.notEqual(await strokeOf(/publish.*announce/), await strokeOf(/draft.*count/));
  await press("Fit");
});

step("another of the case's runs can be chosen, and its child's run entered", async () => {
  await editor.graph.locator("#runs").selectOption({ label: "✓ meanwhile.0" });
  await shows("#outcome", "Succeeded");
  await select("publish");
  await press("Go into the child's run");
  await editor.sees(".tab.active", "Graph of post.yml");
  await editor.box("upload").waitFor();
  await section("Error").getByText("the disk is full").waitFor();
  await press("Back to the parent");
  await isChosen("#visits", /publish/);
  await isChosen("#runs", /meanwhile\.0$/);
});

step("a new drawing leaves the inspector's controls in place", async () => {
  const control = await editor.graph.locator("#summary b").first().elementHandle();
  await editor.command("Preferences: Toggle between Light/Dark Themes");
  await editor.graph.locator('text[fill="#1b2028"]').first().waitFor({ state: "attached" });
  assert(await control.evaluate((element) => element.isConnected));
});

step("a reload brings back the run, at the same step", async () => {
  await editor.reload();
  await isChosen("#runs", /meanwhile\.0$/);
  await isChosen("#visits", /publish/);
});

step("the graph agrees with the terminal where a guard reads a token", async () => {
  await editor.page.locator(".tab", { hasText: /^loop\.yml/ }).click();
  await editor.choose(() => editor.command("Tangle: Run Workflow"), "never content");
  await editor.sees(".xterm-rows", /announce\ssucceeded/);
  await shows("#run", "latest run");
  await editor.box("announce").filter({ hasText: "succeeded" }).waitFor();
});

step("after an unsaved edit the run is outdated, and a click finds the right step", async () => {
  await editor.page.locator(".tab", { hasText: /^loop\.yml/ }).click();
  await editor.goTo(lineOf("id: count"), 3);
  await editor.page.keyboard.insertText("- { id: pause, wait.timer: { seconds: 1 } }\n");
  await editor.box("pause").waitFor();
  await shows(".outdated", "loop.yml changed");
  assert.equal(await editor.graph.locator(".node[data-state=succeeded]").count(), 0);
  await select("review");
  await section("Input").getByText("Review it.").waitFor();
  await editor.sees(".breadcrumbs-control", "review");
  await press("Run again");
  await editor.box("pause").filter({ hasText: "succeeded" }).waitFor();
  assert.equal(await editor.graph.locator(".outdated").count(), 0);
});
