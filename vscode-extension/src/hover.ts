/** Tells what an expression or a condition gave in the run that is shown. */

import * as vscode from "vscode";
import type { Inspection } from "./inspection";
import { linesOf, rangeIn } from "./places";
import type { Reading } from "./trace";

const MOST_READINGS = 10;
const MOST_CHARACTERS = 10_000;

type InspectionOf = (uri: vscode.Uri) => Inspection | undefined;

/** The latest provider's text comes first, so this registers again whenever a run is shown. */
export function showRunValues(
  inspectionOf: InspectionOf,
  onShow: vscode.Event<void>,
): vscode.Disposable {
  let registration: vscode.Disposable | undefined;
  const listener = onShow(() => {
    registration?.dispose();
    registration = vscode.languages.registerHoverProvider("yaml", runValues(inspectionOf));
  });
  return vscode.Disposable.from(listener, { dispose: () => void registration?.dispose() });
}

function runValues(inspectionOf: InspectionOf): vscode.HoverProvider {
  return {
    provideHover(document, position) {
      const inspection = inspectionOf(document.uri);
      if (!inspection?.fits(document)) return undefined;
      const lines = linesOf(document.getText());
      const isHere = ({ range }: Reading) =>
        range.line <= position.line + 1 &&
        position.line < range.endLine &&
        rangeIn(lines, range).contains(position);
      const { run } = inspection;
      const visit = run.visits[inspection.nearest(({ readings }) => readings.some(isHere)) ?? -1];
      const readings = innermost((visit ?? run).readings.filter(isHere));
      if (!readings[0]) return undefined;
      const heading = visit ? `${visit.step}, round ${visit.round}` : "the trigger";
      return new vscode.Hover(describe(heading, readings), rangeIn(lines, readings[0].range));
    },
  };
}

/** A comparison starts after the condition around it. Each item of a `foreach` has a reading. */
function innermost(readings: Reading[]): Reading[] {
  const start = ({ range }: Reading) => range.line * 1e6 + range.column;
  const last = readings.reduce((most, each) => Math.max(most, start(each)), 0);
  return readings.filter((each) => start(each) === last);
}

/** A run's text goes only into code blocks, where nothing becomes a link or a picture. */
function describe(heading: string, readings: Reading[]): vscode.MarkdownString {
  const text = new vscode.MarkdownString("**In this run:** ").appendText(heading);
  for (const { reader, verdict, value, isMissing } of readings.slice(0, MOST_READINGS)) {
    if (reader) text.appendText(`\n${reader}`);
    if (verdict) text.appendMarkdown(codeBlock(verdict, "text"));
    if (verdict && value !== undefined) text.appendText("It read:");
    if (isMissing) text.appendText("\nThis read nothing.");
    else if (typeof value === "string" && value.includes("\n"))
      text.appendMarkdown(codeBlock(value, "text"));
    else if (value !== undefined)
      text.appendMarkdown(codeBlock(JSON.stringify(value, null, 2), "json"));
  }
  const more = readings.length - MOST_READINGS;
  return more > 0 ? text.appendText(`\nand ${more} more`) : text;
}

function codeBlock(whole: string, language: string): string {
  const rest = whole.length - MOST_CHARACTERS;
  const text = rest > 0 ? `${whole.slice(0, MOST_CHARACTERS)}\n… ${rest} more characters` : whole;
  const longest = Math.max(2, ...(text.match(/`+/g) ?? []).map(({ length }) => length));
  const fence = "`".repeat(longest + 1);
  return `\n${fence}${language}\n${text}\n${fence}\n`;
}
