// Runs once the script's top level has finished.

import { loading } from "./calling.mjs";
import * as script from "./src/index.mjs";

loading.resolve({ script });
