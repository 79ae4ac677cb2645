// The workflow's key/value store.

import { request } from "./host.mjs";

export const getEntry = async (key) => (await request("state.getEntry", key)) ?? undefined;
export const get = async (key) => (await request("state.get", key))?.value;
export const set = (key, value) => request("state.set", key, value);
export const cas = (key, expectedVersion, value) =>
  request("state.cas", key, expectedVersion, value);

const remove = (key) => request("state.delete", key);
export { remove as delete };
