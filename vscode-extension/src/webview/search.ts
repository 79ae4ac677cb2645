/** Finds boxes by any text in them. Enter goes to the next match, and Shift+Enter to the last. */

import type { Viewport } from "./viewport";

export class Search {
  private matches: Element[] = [];
  private current = 0;

  constructor(
    private readonly input: HTMLInputElement,
    private readonly counter: HTMLElement,
    private readonly viewport: Viewport,
  ) {
    input.addEventListener("input", () => {
      this.refresh();
      this.goTo(0);
    });
    input.addEventListener("keydown", ({ key, shiftKey }) => {
      if (key === "Enter") this.goTo(this.current + (shiftKey ? -1 : 1));
    });
    document.addEventListener("keydown", (event) => {
      if (event.key !== "f" || !(event.ctrlKey || event.metaKey)) return;
      event.stopPropagation(); // Or VS Code gets it too, and may open Find in the text editor.
      event.preventDefault();
      input.select();
      input.focus();
    });
  }

  /** Marks the matches, with those in a name first. Call it when the picture has changed. */
  refresh(): void {
    const words = this.input.value.trim().toLowerCase();
    const boxes = [...document.querySelectorAll(".node")];
    const textOf = (element: Element | null) => element?.textContent.toLowerCase() ?? "";
    const rank = (box: Element) => {
      const name = textOf(box.querySelector("text"));
      return name === words ? 0 : name.includes(words) ? 1 : 2;
    };
    this.matches = words ? boxes.filter((box) => textOf(box).includes(words)) : [];
    this.matches.sort((a, b) => rank(a) - rank(b));
    for (const box of boxes) box.classList.toggle("match", this.matches.includes(box));
    this.count();
  }

  private goTo(position: number): void {
    const { length } = this.matches;
    this.current = length && (position + length) % length;
    const box = this.matches[this.current];
    if (box) this.viewport.zoomTo(box);
    this.count();
  }

  private count(): void {
    const { length } = this.matches;
    const found = length ? `${Math.min(this.current + 1, length)} of ${length}` : "No results";
    this.counter.textContent = this.input.value.trim() ? found : "";
  }
}
