/** What the extension and the graph's page say to each other. */

import type { Run, Visit } from "./trace";

export interface Picture {
  type: "picture";
  /** The workflow's address. A picture of another one is sized afresh. */
  uri: string;
  svg?: string;
  /** Shown in place of a picture. */
  notice?: string;
  /** The box of the step that holds the cursor. */
  cursor?: string;
  run?: RunView;
}

/** One moment of a run, and what is needed to go to the others. */
export interface RunView {
  title: string;
  /** The files that have been edited since. */
  changed: string[];
  runs: { label: string; hasFailed: boolean }[];
  run: number;
  /** In a child's run, the visit that started it. */
  caller?: { run: number; position: number };
  outcome: Pick<Run, "status" | "ending" | "failures" | "notes" | "start">;
  visits: Pick<Visit, "step" | "box" | "status" | "round">[];
  position: number;
  /** Absent at the trigger. */
  visit?: Visit;
  state?: Record<string, unknown>;
  trigger?: unknown;
}

export type Move = { by: number } | { position: number } | { run: number; position?: number };

export type ToPage =
  Picture | { type: "cursor"; cursor?: string } | { type: "moment"; run: RunView };

export type FromPage =
  | { type: "ready" | "pickRun" | "rerun" | "closeRun" }
  | { type: "reveal"; id: string; tooltip: string }
  | { type: "move"; move: Move };

/** What the page keeps across a reload. */
export interface PageState {
  uri: string;
  /** Absent until the user has panned or zoomed. */
  view?: { x: number; y: number; k: number };
  /** Absent unless a run is shown. */
  moment?: Pick<RunView, "run" | "position">;
}
