// The loops that supervise agents.

import { needsThePlatform } from "./offline.mjs";

export const runAgentRounds = needsThePlatform("runAgentRounds");
export const createSupervisor = needsThePlatform("createSupervisor");
export const defineStrategy = needsThePlatform("defineStrategy");
export const loopUntil = needsThePlatform("loopUntil");
