/** Turns the server's SVG into the element that the page shows. */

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
 * Gives each box a label that keeps its size when zoomed out: its name, and the option chosen or
 * the count of errors. They lie above all the arrows. The picture must be in the page, to be measured.
 */
export function addOverviewLabels(svg: SVGSVGElement): void {
  const labels = [...svg.querySelectorAll<SVGGraphicsElement>(".node")].map((box) => {
    const [title, note] = box.querySelectorAll("text[font-weight=bold]");
    const { x, y, width, height } = box.getBBox();
    const remark = /chose .*|\d+ errors?/.exec(note?.textContent ?? "") ?? [];
    const lines = [...wrapped(title?.textContent ?? ""), ...remark];
    const label = element("text", { class: "label", y: y + height / 2 });
    label.setAttribute("fill", title?.getAttribute("fill") ?? "currentColor");
    lines.forEach((line, at) => {
      const dy = `${at ? 1 : 0.85 - lines.length / 2}em`;
      label.appendChild(element("tspan", { x: x + width / 2, dy })).textContent = line;
    });
    return label;
  });
  svg.querySelector(".graph")?.append(...labels);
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
