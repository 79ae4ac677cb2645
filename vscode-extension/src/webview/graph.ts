/** The graph's page: shows the server's picture, zooms it, and reports clicks. */

import type { FromPage, ToPage } from "../messages";

const ZOOM_STEP = 1.25;
const LARGEST_FIT = 1.2;
const SMALLEST_FIT = 0.6; // below this the text cannot be read, so the page scrolls instead

const editor = acquireVsCodeApi<never>();
const picture = document.getElementById("picture") as HTMLElement;
let chosenScale: number | undefined;

function tell(message: FromPage): void {
  editor.postMessage(message);
}

function show(message: ToPage): void {
  if ("notice" in message) {
    picture.textContent = message.notice;
    return;
  }
  const svg = new DOMParser().parseFromString(message.svg, "image/svg+xml").documentElement;
  for (const node of svg.querySelectorAll(".node")) {
    node.setAttribute("tabindex", "0");
    node.setAttribute("role", "link");
  }
  const isFirst = !picture.querySelector("svg");
  picture.replaceChildren(svg);
  resize();
  if (isFirst) svg.querySelector(".node")?.scrollIntoView({ block: "end", inline: "center" });
}

function fittingScale(): number {
  const width = picture.querySelector("svg")?.viewBox.baseVal.width ?? 1;
  return Math.min(LARGEST_FIT, document.documentElement.clientWidth / width);
}

function scale(): number {
  return chosenScale ?? Math.max(SMALLEST_FIT, fittingScale());
}

function resize(): void {
  const svg = picture.querySelector("svg");
  const factor = scale();
  svg?.setAttribute("width", String(Math.floor(svg.viewBox.baseVal.width * factor)));
  svg?.setAttribute("height", String(Math.floor(svg.viewBox.baseVal.height * factor)));
}

function reveal(event: Event): void {
  const node = event.target instanceof Element && event.target.closest(".node");
  if (node) tell({ type: "reveal", id: node.id });
}

const zooms = { in: () => scale() * ZOOM_STEP, out: () => scale() / ZOOM_STEP, fit: fittingScale };
for (const [id, zoom] of Object.entries(zooms)) {
  document.getElementById(id)?.addEventListener("click", () => {
    chosenScale = zoom();
    resize();
  });
}
picture.addEventListener("click", reveal);
picture.addEventListener("keydown", (event) => {
  if (event.key === "Enter") reveal(event);
});
window.addEventListener("resize", resize);
window.addEventListener("message", (event: MessageEvent<ToPage>) => {
  show(event.data);
});
tell({ type: "ready" });
