/** Shows a JSON value whole, with the real line breaks of its texts. */

import { make } from "./dom";

/** In characters of JSON. A larger part starts folded, and is built when it is opened. */
const LARGEST_OPEN = 2000;

export function showValue(value: unknown): HTMLElement {
  if (hasMembers(value)) return make("div", "value", ...Object.entries(value).map(member));
  const isBlock = typeof value === "string" && value.includes("\n");
  if (isBlock) return make("pre", "value text", value);
  return make("span", `value ${typeof value}`, JSON.stringify(value ?? null));
}

export function folded(summary: Node | string, content: () => Node, isOpen = false): HTMLElement {
  const details = make("details", "", make("summary", "", summary));
  const build = () => details.childElementCount > 1 || details.appendChild(content());
  details.addEventListener("toggle", build);
  if (isOpen) build();
  details.open = isOpen;
  return details;
}

function member([key, value]: [string, unknown]): HTMLElement {
  const name = make("span", "key", `${key}: `);
  if (!hasMembers(value)) return make("div", "", name, showValue(value));
  return folded(name, () => showValue(value), JSON.stringify(value).length <= LARGEST_OPEN);
}

export function hasMembers(value: unknown): value is object {
  return typeof value === "object" && value !== null && Object.keys(value).length > 0;
}
