/** What the extension and the graph's page say to each other. */

export interface Picture {
  type: "picture";
  /** The workflow's address. A picture of another one is sized afresh. */
  uri: string;
  svg?: string;
  /** Shown in place of a picture, or above one that lacks the path that was asked for. */
  notice?: string;
  /** The title of the run whose path is shown. */
  run?: string;
  /** The box of the step that holds the cursor. */
  cursor?: string;
}

export type ToPage = Picture | { type: "cursor"; cursor?: string };
export type FromPage = { type: "ready" | "pickRun" } | { type: "reveal"; id: string };

/** What the page keeps across a reload. */
export interface PageState {
  uri: string;
  /** Absent until the user has panned or zoomed. */
  view?: { x: number; y: number; k: number };
}
