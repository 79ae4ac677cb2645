/** Finding one's way around a large graph. */

import assert from "node:assert/strict";
import type { Locator } from "playwright-core";
import { eventually } from "./editor";
import { session } from "./session";

const TEAMS = ["security", "billing", "storage", "frontend", "search", "mobile", "support"];
const agent = (id: string, needs: string[]) => `  - id: ${id}
    needs: [${needs.join(", ")}]
    agent.run: { profile: release-specialist-${id}, prompt: Look. }
`;
const STAGES = Array.from({ length: 14 }, (_, at) => `stage-${at + 1}`);
const REVIEWS = TEAMS.map((team) => `review-${team}`);
const LARGE = `name: large
on: { webhook: {} }
do:
${agent("plan", [])}${REVIEWS.map((id) => agent(id, ["plan"])).join("")}${STAGES.map((id, at) =>
  agent(id, at ? [`stage-${at}`] : REVIEWS),
).join("")}`;
const SMALL = `name: small
on: { webhook: {} }
do:
  - id: gate
    decision: { title: Go?, options: [go, stop], timeout: 4h, onTimeout: default, default: stop }
`;

const { editor, step } = session({
  "large.yml": LARGE,
  "small.yml": SMALL,
  "other.yml": "services: { web: { image: x } }\n",
});

const lineOf = (id: string) => LARGE.split("\n").indexOf(`  - id: ${id}`) + 1;
const frame = () => editor.graph.locator("#frame");

async function boundsOf(element: Locator) {
  const bounds = await element.boundingBox();
  assert(bounds);
  return { ...bounds, midX: bounds.x + bounds.width / 2, midY: bounds.y + bounds.height / 2 };
}

async function isInView(element: Locator): Promise<boolean> {
  const [inner, outer] = [await boundsOf(element), await boundsOf(frame())];
  return (
    Math.abs(inner.midX - outer.midX) <= (outer.width - inner.width) / 2 &&
    Math.abs(inner.midY - outer.midY) <= (outer.height - inner.height) / 2
  );
}

/** The page fits or moves the graph in a later frame than it draws it. */
function comesIntoView(element: Locator): Promise<void> {
  return eventually(async () => {
    assert(await isInView(element));
  });
}

/** The size on screen, in pixels, of each text that shows. */
function fontSizes(): Promise<number[]> {
  return editor.graph
    .locator("svg")
    .evaluate((svg) =>
      [...svg.querySelectorAll("text")]
        .filter(
          (text) => text.checkVisibility({ visibilityProperty: true }) && text.getBBox().width,
        )
        .map((text) => parseFloat(getComputedStyle(text).fontSize) * (text.getScreenCTM()?.a ?? 0)),
    );
}

function assertNear(actual: number, expected: number): void {
  assert(Math.abs(actual - expected) < 3, `${actual} is not near ${expected}`);
}

step("a large graph opens whole, with names that can be read", async () => {
  await editor.openFile("large.yml");
  await editor.command("View: Toggle Primary Side Bar Visibility");
  await editor.lens("Show graph").click();
  await editor.box("stage-14").waitFor();
  for (const box of await editor.graph.locator(".node").all()) await comesIntoView(box);
  await eventually(async () => {
    const sizes = await fontSizes();
    assert.equal(sizes.length, 2 + REVIEWS.length + STAGES.length);
    assert(Math.min(...sizes) > 10.5);
  });
});

step("the wheel zooms about the pointer", async () => {
  const before = await boundsOf(editor.box("stage-2"));
  await editor.page.mouse.move(before.midX, before.midY);
  await editor.page.mouse.wheel(0, -800);
  await eventually(async () => {
    const after = await boundsOf(editor.box("stage-2"));
    assert(after.width > 2 * before.width);
    assertNear(after.midX, before.midX);
    assertNear(after.midY, before.midY);
  });
  await editor.box("stage-2").getByText("release-specialist").waitFor();
});

step("a drag pans", async () => {
  const before = await boundsOf(editor.box("stage-2"));
  await editor.page.mouse.down();
  await editor.page.mouse.move(before.midX + 90, before.midY - 60, { steps: 4 });
  await editor.page.mouse.up();
  await eventually(async () => {
    const after = await boundsOf(editor.box("stage-2"));
    assertNear(after.midX, before.midX + 90);
    assertNear(after.midY, before.midY - 60);
  });
});

step("a search goes from match to match", async () => {
  await editor.page.keyboard.press("Control+f");
  await editor.page.keyboard.type("REVIEW-s");
  await editor.graph.getByText("1 of 4").waitFor();
  await comesIntoView(editor.box("review-security"));
  await editor.page.keyboard.press("Shift+Enter");
  await editor.graph.getByText("4 of 4").waitFor();
  await comesIntoView(editor.box("review-support"));
  await editor.graph.getByLabel("Find a step").fill("");
});

step("the graph follows the cursor's step", async () => {
  assert(!(await isInView(editor.box("stage-14"))));
  await editor.page.locator(".tab", { hasText: /^large\.yml/ }).click();
  await editor.sees("#status\\.editor\\.selection", "Ln 1, Col 1"); // the drag was no click
  await editor.goTo(lineOf("stage-14") + 1, 5);
  await editor.box("stage-14").and(editor.graph.locator(".cursor")).waitFor();
  await comesIntoView(editor.box("stage-14"));
});

step("a reload brings the graph back as it was", async () => {
  const before = await boundsOf(editor.box("stage-14"));
  await editor.reload();
  await editor.box("stage-14").waitFor();
  await eventually(async () => {
    const after = await boundsOf(editor.box("stage-14"));
    assertNear(after.width, before.width);
    assertNear(after.midY, before.midY);
  });
});

step("each file is sized afresh, and a decision shows its timeout", async () => {
  await editor.page.locator(".tab", { hasText: /^large\.yml/ }).click();
  await editor.openFile("small.yml");
  await editor.box("gate").getByText("after 4h: stop").waitFor();
  await comesIntoView(editor.box("gate"));
  assert(Math.min(...(await fontSizes())) > 10.5);
});

step("other YAML is offered no workflow command", async () => {
  await editor.openFile("other.yml");
  await editor.page
    .locator(".editor-actions [aria-label^='Show Graph']")
    .waitFor({ state: "hidden" });
  await editor.page.locator(".command-center-center").click();
  await editor.page.locator(".quick-input-widget input").fill(">Tangle: ");
  await editor.choice("Tangle: Restart Language Server").waitFor();
  assert.equal(await editor.choice(/Tangle: (Run|Show Graph)/).count(), 0);
  await editor.page.keyboard.press("Escape");
});
