// Makes the exports of the modules that start real sandboxes.

import { failure } from "./host.mjs";

// Gives something that can be imported, and throws when it or any method of it is called.
export function needsThePlatform(name) {
  function refuse() {
    const message = "`" + name + "` starts real sandboxes, so it cannot run here: mock this step";
    throw failure("NEEDS_PLATFORM", message);
  }
  return new Proxy(refuse, {
    get: (real, key) => (key in real || key === "then" || typeof key === "symbol" ? real[key] : real),
  });
}
