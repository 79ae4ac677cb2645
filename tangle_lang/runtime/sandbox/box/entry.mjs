// Starts the script without leaving an `import()` pending, which Deno would count as work for ever
// if the script's top-level `await` is stuck. The second import fails this module at once, and the
// first goes on by itself.

import "./loaded.mjs";
import "data:text/javascript,throw null";
