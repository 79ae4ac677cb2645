// The Hub, answered from the scenario's mocks and the catalog.

import { ask, request, settings } from "./host.mjs";

export class HubClient {
  tools = {
    invoke: (path, input = {}) => request("hub.invoke", path, input),
    describe: async (path) => ask("hub.describe", path),
    search: async (query, { provider } = {}) => ask("hub.search", query, provider),
  };

  static fromEnv() {
    if (!settings.hasConnections) {
      throw new Error("this step grants no `connections`, so it has no Hub access");
    }
    return new HubClient();
  }
}
