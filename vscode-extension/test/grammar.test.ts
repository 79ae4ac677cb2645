/** Our grammars, injected into VS Code's own YAML and TypeScript grammars. */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import * as path from "node:path";
import { test } from "node:test";
import { loadWASM, OnigScanner, OnigString } from "vscode-oniguruma";
import { INITIAL, parseRawGrammar, Registry } from "vscode-textmate";
import { CODE_SERVER } from "./editor";

const BUILT_IN = path.join(CODE_SERVER, "share/code-server/lib/vscode/extensions");

const onigLib = loadWASM(readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm"))).then(
  () => ({
    createOnigScanner: (patterns: string[]) => new OnigScanner(patterns),
    createOnigString: (text: string) => new OnigString(text),
  }),
);

/** The file of each grammar that an extension contributes, by its scope. */
function grammarsOf(folder: string): [string, string][] {
  const manifest = JSON.parse(readFileSync(path.join(folder, "package.json"), "utf8")) as {
    contributes: { grammars: { scopeName: string; path: string }[] };
  };
  return manifest.contributes.grammars.map((each) => [
    each.scopeName,
    path.join(folder, each.path),
  ]);
}

/** Each token's text, with its scopes. */
async function tokens(text: string, withOurs = true): Promise<[string, string[]][]> {
  const ours = withOurs ? grammarsOf(".") : [];
  const builtIn = ["yaml", "typescript-basics"].flatMap((n) => grammarsOf(path.join(BUILT_IN, n)));
  const files = new Map([...builtIn, ...ours]);
  const registry = new Registry({
    onigLib,
    getInjections: (scope) => (scope === "source.yaml" ? ours.map(([name]) => name) : []),
    loadGrammar: (scope) => {
      const file = files.get(scope);
      return Promise.resolve(file ? parseRawGrammar(readFileSync(file, "utf8"), file) : null);
    },
  });
  const grammar = await registry.loadGrammar("source.yaml");
  assert(grammar);
  let state = INITIAL;
  return text.split("\n").flatMap((line) => {
    const result = grammar.tokenizeLine(line, state);
    state = result.ruleStack;
    return result.tokens.map((t): [string, string[]] => [
      line.slice(t.startIndex, t.endIndex),
      t.scopes,
    ]);
  });
}

async function assertScopes(text: string, expected: Record<string, RegExp>): Promise<void> {
  const found = await tokens(text);
  for (const [word, scope] of Object.entries(expected)) {
    const scopes = found.find(([token]) => token.trim() === word)?.[1];
    assert.match(scopes?.at(-1) ?? "no such token", scope, word);
  }
  assert.deepEqual(
    found.filter(([, scopes]) => scopes.join().includes("invalid")),
    [],
  );
}

void test("expressions are coloured in every style of scalar", () =>
  assertScopes(
    `do:
  - notify:
      a: "x \${steps.draft.double}"
      b: '\${truncate(steps["a-b"].single, 20)}'
      c: x \${trigger.payload.plain}
      d: |
        x \${history.draft[0].block} after`,
    {
      double: /property.tangle/,
      single: /property.tangle/,
      plain: /property.tangle/,
      block: /property.tangle/,
      truncate: /function.tangle/,
      after: /^string.unquoted.block.yaml/,
    },
  ));

void test("a script's source is TypeScript, and what surrounds it is not", () =>
  assertScopes(
    `do:
  - script.run:
      input:
        source: |
          not code
      source: | # note
        const a = 1;

        export default (source) => { /* never closed
      timeoutMs: 5
    retry: { maxAttempts: 2 }
  - id: next
    script.run:
      source: |-
        let b;
  - agent.run:
      source: |
        nor this`,
    {
      "not code": /^string.unquoted/,
      const: /storage.type.ts/,
      export: /keyword.control.export.ts/,
      timeoutMs: /entity.name.tag.yaml/,
      retry: /entity.name.tag.yaml/,
      next: /^string.unquoted/,
      let: /storage.type.ts/,
      "nor this": /^string.unquoted/,
    },
  ));

void test("other YAML is left as it was", async () => {
  const text = `jobs:
  build:
    image: "app:\${TAG:-latest}"
    if: \${{ steps.check.outputs.ok }}
    run: |
      for item in a b; do echo "\${item} \${index} \${steps[0]} \${state} \${trigger}"; done
      console.log(\`\${steps.length}\`)
    source: |
      export const a = 1;
    # \${steps.a.b}`;
  assert.deepEqual(await tokens(text), await tokens(text, false));
});
