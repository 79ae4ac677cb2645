// The modules that the platform puts one folder above a script.

declare module "*/state.mjs" {
  /** A stored value, with the version that `cas` takes. */
  export interface Entry<Value = any> {
    value: Value;
    version: number;
  }
  /** Reads a key of the workflow's store. A key that is not set gives `undefined`. */
  export function get<Value = any>(key: string): Promise<Value | undefined>;
  /** Reads a key with its version. A key that is not set gives `undefined`. */
  export function getEntry<Value = any>(key: string): Promise<Entry<Value> | undefined>;
  /** Stores JSON of up to 64 KiB, and gives its new version. */
  export function set(key: string, value: unknown): Promise<number>;
  /** Stores a value if the key still has this version, and else throws `KV_VERSION_CONFLICT`. */
  export function cas(key: string, expectedVersion: number, value: unknown): Promise<any>;
  /** Removes a key. */
  function remove(key: string): Promise<any>;
  export { remove as delete };
}

declare module "*/artifacts.mjs" {
  /** Stands for a file of this run. One that came through an expression needs `JSON.parse`. */
  export interface ArtifactRef {
    $artifact: string;
    name: string;
    contentType: string;
    byteSize: number;
    preview: string;
  }
  /** Saves a file of up to 25 MB with the run. A run may save 20. */
  export function emitFile(
    name: string,
    content: string | Uint8Array,
    contentType?: string,
  ): Promise<ArtifactRef>;
  /** Gives the bytes of a saved file. Their `text()` decodes them. */
  export function readArtifact(ref: ArtifactRef): Promise<Uint8Array & { text(): string }>;
}

declare module "*/hub.mjs" {
  export interface HubTools {
    /** Calls a tool, such as `github.pulls.get`. Its answer is under `result`. */
    invoke<Result = any>(path: string, input?: object, options?: any): Promise<{ result: Result }>;
    /** Finds tools by what they do. */
    search(query: string, options?: { provider?: string; [option: string]: any }): Promise<any>;
    /** Gives a tool's description and schemas. */
    describe(path: string): Promise<any>;
  }
  /** Reaches the providers that the step's `connections` grant. */
  export class HubClient {
    constructor(options?: any);
    /** Makes the step's client. It throws if the step grants no `connections`. */
    static fromEnv(): HubClient;
    tools: HubTools;
  }
}

declare module "*/sdk.mjs" {
  /** The client of the Sandbox API. It starts real sandboxes, so a test must mock the step. */
  export const Sandbox: any;
}

declare module "*/loops.mjs" {
  // These start real sandboxes, so a test must mock the step.
  export const runAgentRounds: any;
  export const createSupervisor: any;
  export const defineStrategy: any;
  export const loopUntil: any;
}
