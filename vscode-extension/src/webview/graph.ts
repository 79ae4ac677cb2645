/** The graph's page: shows the picture that the extension sends, and reports clicks. */

import type { FromPage, PageState, Picture, RunView, ToPage } from "../messages";
import { part } from "./dom";
import { Inspector } from "./inspector";
import { addOverviewLabels, markMoment, toElement } from "./picture";
import { Search } from "./search";
import { Viewport } from "./viewport";

const ZOOM_STEP = 1.25;
const PAN_STEP = 60;

const editor = acquireVsCodeApi<PageState>();
const frame = part("frame");
const viewport = new Viewport(frame, keepView);
const search = new Search(part("search") as HTMLInputElement, part("matches"), viewport);
const inspector = new Inspector(tell);
let shown: Picture | undefined;

function tell(message: FromPage): void {
  editor.postMessage(message);
}

function keepView(view: PageState["view"]): void {
  if (shown) editor.setState({ ...editor.getState(), uri: shown.uri, view });
}

/** Shows a moment in the inspector and in the graph, and keeps it for a reload. */
function showMoment(run: RunView | undefined): void {
  inspector.show(run);
  viewport.follow(markMoment(frame, run));
  const moment = run && { run: run.run, position: run.position };
  if (shown) editor.setState({ ...editor.getState(), uri: shown.uri, moment });
}

function show(picture: Picture): void {
  const previous = shown;
  shown = picture;
  part("notice").textContent = picture.notice ?? "";
  inspector.show(picture.run); // first, since it takes room from the graph
  if (picture.svg !== previous?.svg) draw(picture.svg);
  if (picture.uri === previous?.uri) viewport.refresh();
  else {
    const saved = editor.getState();
    const view = saved?.uri === picture.uri ? saved.view : undefined;
    keepView(view);
    viewport.reset(view);
    if (!view) reveal(document.getElementById(picture.cursor ?? "t0"));
  }
  markCursor(picture.cursor);
  showMoment(picture.run);
}

function draw(markup: string | undefined): void {
  const svg = markup && toElement(markup);
  const focused = document.hasFocus() ? frame.querySelector(":focus")?.id : undefined;
  frame.replaceChildren(svg ?? "");
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  if (svg) addOverviewLabels(svg);
  search.refresh();
}

/** Gives the box, if the cursor was not on it before. */
function markCursor(id: string | undefined): Element | null {
  const [old, box] = [frame.querySelector(".cursor"), document.getElementById(id ?? "")];
  old?.classList.remove("cursor");
  box?.classList.add("cursor");
  return box === old ? null : box;
}

function reveal(box: Element | null): void {
  if (box) viewport.reveal(box);
}

function boxOf({ target }: Event): Element | null {
  return target instanceof Element ? target.closest(".node") : null;
}

function goToSource(event: Event): void {
  const box = boxOf(event);
  const tooltip = box?.querySelector("title")?.textContent ?? "";
  if (box) tell({ type: "reveal", id: box.id, tooltip });
}

function fit(): void {
  viewport.fit();
  keepView(undefined);
}

const zoomIn = viewport.zoomBy.bind(viewport, ZOOM_STEP);
const zoomOut = viewport.zoomBy.bind(viewport, 1 / ZOOM_STEP);
const pan = (x: number, y: number) => viewport.panBy.bind(viewport, x * PAN_STEP, y * PAN_STEP);
const keys: Record<string, (event: Event) => void> = {
  Enter: goToSource,
  ArrowLeft: pan(1, 0),
  ArrowRight: pan(-1, 0),
  ArrowUp: pan(0, 1),
  ArrowDown: pan(0, -1),
  "+": zoomIn,
  "=": zoomIn,
  "-": zoomOut,
  "0": fit,
};

part("in").addEventListener("click", zoomIn);
part("out").addEventListener("click", zoomOut);
part("fit").addEventListener("click", fit);
part("run").addEventListener("click", () => {
  tell({ type: "pickRun" });
});
part("close").addEventListener("click", () => {
  tell({ type: "closeRun" });
});
frame.addEventListener("click", goToSource);
frame.addEventListener("keydown", (event) => {
  if (!event.ctrlKey && !event.metaKey && !event.altKey) keys[event.key]?.(event);
});
frame.addEventListener("keyup", (event) => {
  if (event.key === "Tab") reveal(boxOf(event));
});
window.addEventListener("message", ({ data }: MessageEvent<ToPage>) => {
  if (data.type === "picture") show(data);
  else if (data.type === "moment") showMoment(data.run);
  else reveal(markCursor(data.cursor));
});
tell({ type: "ready" });
