// Makes a worker look like Node 22 on the platform. Deno's permissions are the guard, not this.

import { hideDeno, wrapLazyGlobal } from "./event-loop.mjs";
import { remotely, settings } from "./host.mjs";
import { formatLikeNode } from "./pipes.mjs";
import { getRandomValues, randomUUID } from "./repeatable.mjs";
import { removeSurplus } from "./surplus.mjs";

const MAX_REPORTED_BODY = 256 * 1024;
const WITHOUT_BODY = [204, 205, 304];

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

// The interpreter answers for a mock and for the platform's proxy, or else lets the request go out.
function useEgressProxy() {
  const realFetch = fetch;
  globalThis.fetch = function fetch(resource, options) {
    return remotely("fetch", async (send) => {
      const request = new Request(resource, options);
      const { method, url, headers } = request;
      if (!url.startsWith("http")) return await realFetch(request);
      const body = request.body && (await request.clone().text()).slice(0, MAX_REPORTED_BODY);
      const answer = send(method, url, Object.fromEntries(headers), body);
      if (!answer) return await realFetch(request);
      if ("error" in answer) throw new TypeError("fetch failed", { cause: new Error(answer.error) });
      const content = WITHOUT_BODY.includes(answer.status) ? null : answer.body;
      return override(new Response(content, answer), { url });
    });
  };
}
