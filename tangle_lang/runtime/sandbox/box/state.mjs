// The workflow's key/value store.

import { ask } from "./host.mjs";

export const getEntry = async (key) => ask("state.getEntry", key) ?? undefined;
export const get = async (key) => ask("state.getEntry", key)?.value;
export const set = async (key, value) => ask("state.set", key, value);
export const cas = async (key, expectedVersion, value) =>
  ask("state.cas", key, expectedVersion, value);

const remove = async (key) => ask("state.delete", key);
export { remove as delete };
