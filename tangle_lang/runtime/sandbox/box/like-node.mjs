// Makes a worker look like Node 22 on the platform. Deno's permissions are the guard, not this.

import { hideDeno, wrapLazyGlobal } from "./event-loop.mjs";
import { ask, settings } from "./host.mjs";
import { formatLikeNode } from "./pipes.mjs";
import { getRandomValues, randomUUID } from "./repeatable.mjs";
import { removeSurplus } from "./surplus.mjs";

// Gives Node's `process` if the script names it.
export function imitateNode(exit) {
  useEnvironment({ ...settings.environment, HOME: settings.box, TMPDIR: settings.box });
  useBoxOwner();
  useEgressProxy();
  useNodeQuotes();
  override(performance, { timeOrigin: settings.now - performance.now() });
  const userAgent = "Node.js/" + parseInt(settings.nodeVersion.slice(1));
  wrapLazyGlobal("navigator", (real) => override(real, { userAgent }));
  wrapLazyGlobal("crypto", (real) => override(real, { getRandomValues, randomUUID }));
  Deno.exit = (status) => exit(status ?? 0);
  const nodeProcess = settings.namesProcess ? preparedProcess(exit) : undefined;
  hideDeno();
  removeSurplus(settings.surplus);
  return nodeProcess;
}

function override(owner, members) {
  for (const [name, value] of Object.entries(members)) {
    Object.defineProperty(owner, name, { value });
  }
  return owner;
}

function useEnvironment(variables) {
  Object.assign(Deno.env, {
    get: (name) => (Object.hasOwn(variables, name) ? variables[name] : undefined),
    has: (name) => Object.hasOwn(variables, name),
    set: (name, value) => void (variables[name] = value),
    delete: (name) => void delete variables[name],
    toObject: () => ({ ...variables }),
  });
}

// `fs.access` asks who the user is, which the sandbox does not tell. It is the owner of the box.
function useBoxOwner() {
  Deno.uid = () => Deno.statSync(settings.box).uid;
  Deno.gid = () => Deno.statSync(settings.box).gid;
}

function preparedProcess(exit) {
  const { process } = globalThis;
  const { deno: _, typescript: __, ...versions } = process.versions;
  const own = {
    version: settings.nodeVersion,
    versions: { ...versions, node: settings.nodeVersion.slice(1) },
    reallyExit: exit,
    umask: () => 0o022,
  };
  // The real standard input carries the interpreter's replies.
  let stdin;
  Object.defineProperty(process, "stdin", {
    get: () => (stdin ??= process.getBuiltinModule("stream").Readable.from([])),
  });
  return override(process, own);
}

function useNodeQuotes() {
  for (const name of ["log", "info", "debug", "warn", "error"]) {
    const print = console[name];
    console[name] = (...values) => print(formatLikeNode(values));
  }
}

// The platform's proxy answers for a host that is not allowed, so `fetch` does not throw there.
function useEgressProxy() {
  const realFetch = fetch;
  globalThis.fetch = async function fetch(resource, options) {
    const { protocol, host, hostname } = new URL(resource?.url ?? resource);
    if (!protocol.startsWith("http") || ask("egress", hostname, host)) {
      return await realFetch(resource, options);
    }
    const body = hostname + " is not in `egress.allowDomains`";
    return new Response(body, { status: 403, statusText: "Forbidden" });
  };
}
