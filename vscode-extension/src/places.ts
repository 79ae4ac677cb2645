import * as vscode from "vscode";
import type { Place } from "./trace";

/** Converts a place in the command's JSON, which counts code points, to a range of a file's lines. */
export function rangeIn(lines: string[], place: Place): vscode.Range {
  const position = (line: number, column: number) => {
    const before = Array.from(lines[line - 1] ?? "").slice(0, column - 1);
    return new vscode.Position(line - 1, before.join("").length);
  };
  return new vscode.Range(
    position(place.line, place.column),
    position(place.endLine, place.endColumn),
  );
}

export function linesOf(text: string): string[] {
  return text.replace(/^\uFEFF/, "").split(/\r\n?|\n/);
}
