/** Shows all that one visit received, gave and decided. What went wrong comes first. */

import type { Move, RunView } from "../messages";
import type { Call, Visit } from "../trace";
import { button, type Child, make, prose } from "./dom";
import { folded, hasMembers, showValue } from "./values";

type Go = (move: Move) => void;

const ORIGINS: Record<string, string> = { mock: "mocked", placeholder: "a placeholder" };

export function showMoment({ visit, state, trigger, outcome }: RunView, go: Go): Child[] {
  if (!visit) {
    const before = hasMembers(state) && section("State before the run", showValue(state));
    return [...outcome.notes.map(note), before, section("Trigger", showValue(trigger))];
  }
  const { calls, output } = visit;
  return [
    ...visit.because.map((reason) => prose("because", `Skipped because ${reason}`)),
    ...visit.notes.map(note),
    ...calls.flatMap((call) => {
      const isOnly = calls.length === 1 && call.title === visit.step;
      if (isOnly) return showCall(call, go);
      const title = make("b", call.status, `${call.title}: ${call.status}`);
      const isOpen = calls.length <= 4 || call.status === "failed";
      return folded(title, () => make("div", "", ...showCall(call, go)), isOpen);
    }),
    output !== null && section("Output", showValue(output)),
    visit.guards.length > 0 && section("Guards after it", ...visit.guards.map(showGuard)),
    visit.missed.length > 0 && section("Read nothing", showText(visit.missed.join("\n"))),
    hasMembers(state) && section("State after it", showValue(state)),
  ];
}

function showCall(call: Call, go: Go): Child[] {
  const { child, error, logs, details, settings } = call;
  const input = (isSetting: boolean) =>
    Object.fromEntries(
      Object.entries(call.input).filter(([key]) => settings.includes(key) === isSetting),
    );
  const origin = ORIGINS[call.origin ?? ""];
  return [
    error !== null && section("Error", make("pre", "value text failed", error)),
    child !== null &&
      button("child", "Go into the child's run", () => {
        go({ run: child });
      }),
    section(
      `Input of ${call.kind}`,
      hasMembers(input(false)) && showValue(input(false)),
      settings.length > 0 && folded(settings.join(", "), () => showValue(input(true))),
    ),
    call.status === "succeeded" &&
      section(origin ? `Output, ${origin}` : "Output", showValue(call.output)),
    logs !== "" && section("Logs", showText(logs)),
    hasMembers(details) && folded(Object.keys(details).join(", "), () => showValue(details)),
  ];
}

function showGuard({ target, holds, why }: Visit["guards"][number]): HTMLElement {
  const line = prose("", why);
  line.prepend(make("b", holds ? "succeeded" : "skipped", `${holds ? "✓" : "✕"} ${target}: `));
  return line;
}

function section(title: string, ...children: Child[]): HTMLElement {
  const element = make("section", "", make("h2", "", title), ...children);
  element.ariaLabel = title;
  return element;
}

const showText = (text: string) => make("pre", "value text", text);
const note = (text: string) => prose("because", `Note: ${text}`);
