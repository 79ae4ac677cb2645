/** Turns the server's SVG into the element that the page shows. */

import type { RunView } from "../messages";

const SVG = "http://www.w3.org/2000/svg";
/** In characters. A longer name would run into its neighbours when the whole graph is in view. */
const NAME_WIDTH = 11;

export function toElement(markup: string): SVGSVGElement {
  const parsed = new DOMParser().parseFromString(markup, "image/svg+xml");
  const svg = parsed.documentElement as Element as SVGSVGElement;
  // Graphviz gives the size in points. In pixels, a scale of 1 is a font's own size.
  svg.setAttribute("width", String(svg.viewBox.baseVal.width));
  svg.setAttribute("height", String(svg.viewBox.baseVal.height));
  for (const box of svg.querySelectorAll(".node")) {
    box.setAttribute("tabindex", "0");
    box.setAttribute("role", "link");
  }
  return svg;
}

/**
 * Gives each box a label that keeps its size when zoomed out: its name, and the gist of its
 * errors or its part in the run. They lie above all the arrows. The picture must be in the page, to be measured.
 */
export function addOverviewLabels(svg: SVGSVGElement): void {
  const labels = [...svg.querySelectorAll<SVGGraphicsElement>(".node")].map((box) => {
    const title = box.querySelector("text[font-weight=bold]");
    const { x, y, width, height } = box.getBBox();
    const { state = "", gist = "" } = box.dataset;
    const names = wrapped(title?.textContent ?? "");
    const lines = gist ? [...names, gist] : names;
    const label = element("text", { class: "label", y: y + height / 2 });
    Object.assign(label.dataset, { box: box.id, state });
    label.setAttribute("fill", title?.getAttribute("fill") ?? "currentColor");
    lines.forEach((line, at) => {
      const dy = `${at ? 1 : 0.85 - lines.length / 2}em`;
      const span = { x: x + width / 2, dy, class: at < names.length ? "name" : "gist" };
      label.appendChild(element("tspan", span)).textContent = line;
    });
    return label;
  });
  const rank = ({ dataset }: SVGElement) => Number(dataset.state === "failed"); // these go on top
  svg.querySelector(".graph")?.append(...labels.sort((a, b) => rank(a) - rank(b)));
}

/** Outlines the box of the visit that is shown and gives it, and fades those not reached by then. */
export function markMoment(frame: HTMLElement, run: RunView | undefined): Element | null {
  const hasPath = run && frame.querySelector(".node[data-state=idle], .node[data-state=succeeded]");
  const visits = hasPath ? run.visits : [];
  const current = hasPath && (run.visit?.box ?? "t0");
  const reached = new Set(visits.slice(0, (run?.position ?? 0) + 1).map(({ box }) => box));
  const later = new Set(visits.map(({ box }) => box).filter((box) => !reached.has(box)));
  for (const shape of frame.querySelectorAll<SVGElement>(".node, .label")) {
    const box = shape.dataset.box ?? shape.id;
    shape.classList.toggle("current", box === current);
    shape.classList.toggle("later", later.has(box));
  }
  return frame.querySelector(".node.current");
}

function wrapped(name: string): string[] {
  const lines: string[] = [];
  for (const word of name.split(/(?<=[-_ .])/)) {
    const last = lines.pop() ?? "";
    lines.push(...(last && (last + word).length > NAME_WIDTH ? [last, word] : [last + word]));
  }
  return lines;
}

function element(name: string, attributes: Record<string, string | number>): SVGElement {
  const created = document.createElementNS(SVG, name);
  for (const [key, value] of Object.entries(attributes)) created.setAttribute(key, String(value));
  return created;
}
