// Finds and removes what Deno has and Node 22 lacks, such as `self` and `Promise.try`.

const objectAt = (path) => path.split(".").reduce((owner, name) => owner[name], globalThis);

// The supervisor compares the built-in objects once. A worker's globals differ from its own.
export function surplusOver({ globalThis: globals, ...builtIns }) {
  const members = Object.entries(builtIns).flatMap(([path, kept]) =>
    Object.getOwnPropertyNames(objectAt(path))
      .filter((name) => !kept.includes(name))
      .map((name) => [path, name])
  );
  return { members, nodeGlobals: ` ${globals.join(" ")} ` };
}

export function removeSurplus({ members, nodeGlobals }) {
  for (const [path, name] of members) Reflect.deleteProperty(objectAt(path), name);
  for (const name of Object.getOwnPropertyNames(globalThis)) {
    if (!nodeGlobals.includes(` ${name} `)) Reflect.deleteProperty(globalThis, name);
  }
}
