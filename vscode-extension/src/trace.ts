/** What `run --trace` and `test --trace` write. Credentials in it are hidden already. */

export interface Trace {
  /** The case that was played, if one was. */
  case?: string;
  /** By file: the SHA-256 of the text that was run, with line feeds for its line ends. */
  digests: Record<string, string>;
  /** The runs of `then` and `meanwhile`, each followed by those of its children. */
  runs: Run[];
  /** The run to look at first. */
  start: number;
}

export interface Run {
  label: string;
  workflow: string;
  status: string;
  ending: string;
  /** The case's expectations that this run did not meet. */
  failures: string[];
  notes: string[];
  trigger: unknown;
  /** What the triggers' filters read. */
  readings: Reading[];
  /** What the server needs to colour the graph. */
  path: unknown;
  /** The first is the state before the run. */
  states: Record<string, unknown>[];
  visits: Visit[];
  /** The visit to look at first. */
  start: number;
}

export interface Visit {
  step: string;
  /** The id of its shape in the picture. */
  box: string;
  status: string;
  /** Counts the visits of this step, from 1. */
  round: number;
  /** Counts how often the run has gone back to the head of any loop. */
  lap: number;
  at: string;
  /** Why it was skipped. */
  because: string[];
  /** The guards on the edges that leave it. */
  guards: { target: string; holds: boolean; why: string }[];
  missed: string[];
  notes: string[];
  calls: Call[];
  /** Null where its only call says the same. */
  output: unknown;
  /** Its index in the run's `states`. */
  state: number;
  readings: Reading[];
}

export interface Call {
  title: string;
  kind: string;
  status: string;
  origin: string | null;
  /** The index of the run that it started. */
  child: number | null;
  input: Record<string, unknown>;
  /** The keys of `input` that are bulky, or have their default. */
  settings: string[];
  output: unknown;
  error: string | null;
  logs: string;
  details: Record<string, unknown>;
}

/** What an expression or a condition gave. */
export interface Reading {
  range: Place;
  /** The branch, item or fallback that read it. */
  reader?: string;
  verdict?: string;
  value?: unknown;
  isMissing?: boolean;
}

/** Lines and columns start at 1 and count code points, and the end is exclusive. */
export interface Place {
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
}

/** The position before the first visit. */
export const AT_TRIGGER = -1;
