// The Sandbox SDK.

import { needsThePlatform } from "./offline.mjs";

export const Sandbox = needsThePlatform("Sandbox");
