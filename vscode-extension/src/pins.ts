/** Shows a changed pin as a diff in the Testing view, and accepts it. */

import * as vscode from "vscode";
import { complain } from "./notices";
import { type Case, report } from "./report";
import { saveProject } from "./saving";

const CONTEXT_LINES = 3;
/** A button gets a copy of its message, so the message's context holds the name of the case. */
const CONTEXT_PREFIX = "tangle.pin:";

export function pinMessage({ name, pin, failures = [] }: Case): vscode.TestMessage | undefined {
  if (!pin) return undefined;
  const changes = failures.filter(({ isOfPin }) => isOfPin).map(({ message }) => message);
  const message = vscode.TestMessage.diff(changes.join("\n"), ...aroundChanges(pin.old, pin.new));
  message.contextValue = CONTEXT_PREFIX + name;
  return message;
}

/** Rewrites one case's pin, but only if it still differs as was shown. Tells whether it did. */
export async function acceptPin(file: string, shown: vscode.TestMessage): Promise<boolean> {
  const refuse = (why: string) => complain(`The pin was left as it is: ${why}`).then(() => false);
  const unsaved = await saveProject();
  if (unsaved) return refuse(`${unsaved} could not be saved.`);
  const choice = `--case=${shown.contextValue?.slice(CONTEXT_PREFIX.length) ?? ""}`;
  const [now] = (await report(file, [choice])).cases.map(pinMessage);
  const sides = ["expectedOutput", "actualOutput"] as const;
  if (!now || sides.some((side) => (now[side] ?? "") !== (shown[side] ?? "")))
    return refuse("this diff is outdated. Run the case again.");
  const { cases, complaint } = await report(file, [choice, "--update"]);
  // The case's own expectations may fail, and the pin is written all the same.
  const isWritten = complaint === undefined || Boolean(cases[0]?.failures?.length);
  return isWritten || refuse(complaint);
}

/** Drops most of the lines that two texts start and end with, since a diff opens at its top. */
function aroundChanges(old: string, now: string): [string, string] {
  const [before, after] = [old.split("\n"), now.split("\n")];
  const shared = (a: string[], b: string[]) => {
    const first = a.findIndex((line, at) => line !== b[at]);
    return first < 0 ? a.length : first;
  };
  const head = shared(before, after);
  const tail = shared(before.slice(head).reverse(), after.slice(head).reverse());
  const cut = (lines: string[]) =>
    lines.slice(Math.max(0, head - CONTEXT_LINES), lines.length - tail + CONTEXT_LINES).join("\n");
  return [cut(before), cut(after)];
}
