/** Builds the page's elements. Strings become text nodes, so a run's text is never markup. */

export type Child = Node | string | false | undefined;

export const part = (id: string) => document.getElementById(id) as HTMLElement;

export function make<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  element.className = className;
  fill(element, children);
  return element;
}

export function fill(element: HTMLElement, children: Child[]): void {
  element.replaceChildren(...children.filter((each) => each !== false && each !== undefined));
}

export function button(className: string, label: string, act: () => void): HTMLButtonElement {
  const element = make("button", className, label);
  element.addEventListener("click", act);
  return element;
}

/** Shows a message, with what it has between backticks as code. */
export function prose(className: string, text: string): HTMLElement {
  const pieces = text.split(/`([^`\n]+)`/);
  return make(
    "p",
    className,
    ...pieces.map((each, at) => (at % 2 ? make("code", "", each) : each)),
  );
}
