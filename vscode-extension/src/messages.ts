/** What the extension and the graph's page say to each other. */

export type ToPage = { svg: string } | { notice: string };
export type FromPage = { type: "ready" } | { type: "reveal"; id: string };
