"""Random scripts made of common idioms, and hostile inputs to run them on."""

import json
import random
import re

CONFIG = {"text": "${trigger.text}", "json": "${trigger.json}", "limit": 3, "tags": ["a", "b"]}
TEXTS = ["", "a", "low", "5,000", "12", "-0", "1e999", "constructor", "__proto__", "toJSON", "a,b"]
TEXTS += ["length", "0", "map", "items", "\U0001f600 x", "2027-01-01"]
KEYS = ["a", "b", "n", "items", "length", "toJSON", "then", "__proto__", "0"]

# A capital letter stands for another expression: V is a variable, F a helper, K a field's name,
# S a string, N a number, L a list, O an object, C a condition, and E any of them.
EXPRESSIONS = {
    "S": """"a" ; "low" ; "" ; input.text ; input.text ; String(E) ; "n" + E ; S + S ; S.trim() ;
        S.toLowerCase() ; S.slice(1) ; S.replace(/a/g, (m) => E) ; L.join(",") ; typeof V ;
        JSON.stringify(E) ; (N).toFixed(1) ; S[0] ; S.at(3) ; S.match(/(a)|(l)/)?.[1] ;
        new Date(0).toISOString() ; `plain` ; encodeURIComponent(input.text) ; (V as string)""",
    "N": """0 ; 1 ; -2.5 ; 1e308 ; input.limit ; Number(E) ; parseInt(S) ; L.length ; S.length ;
        V?.length ; (N + N) ; (N - N) ; (N * N) ; (N / N) ; (N % N) ; (N ** 2) ; (N / 2) ; (-N) ;
        (+V) ; (V | 0) ; Math.round(N) ; Math.max(...L) ; Math.min(N, N) ; L.indexOf(E) ; NaN ;
        (Number(V) || 0) ; (Number.isFinite(V) ? V : 0) ; L.reduce((sum, x) => sum + N, 0) ;
        new Date(S).getTime() ; new Set(L).size ; (V + V) ; (V * 2)""",
    "L": """[] ; [E] ; [E, E] ; [E, , E] ; [...L, E] ; input.tags ;
        S.split(",") ; S.split(/(a)|b/) ;
        L.map((x) => E) ; L.map((x, i) => ({ a: x, n: i })) ; L.filter(Boolean) ; L.map(Number) ;
        L.filter((x) => C) ; L.slice(1) ; L.concat(E) ; L.flatMap((x) => E) ; L.sort() ; L.flat() ;
        Object.keys(O) ; Object.values(O) ; Object.entries(O) ; [...new Set(L)] ; Array.from(L) ;
        (Array.isArray(V) ? V : []) ; (Array.isArray(data?.items) ? data.items : [E]) ; list ;
        list ; L.map(F)""",
    "O": """({}) ; ({ a: E }) ; ({ a: E, b: E }) ; ({ n: N, items: L }) ; ({ ...O, a: E }) ; out ;
        ({ a: E, ...O }) ; ({ a: S, ...(C ? { a: E } : {}) }) ; ({ b: 1, ...V }) ; out ; out ;
        ({ a: 1, [S]: E }) ; ({ a: E, toJSON: V }) ; ({ a: 1, toJSON() { return E } }) ;
        ({ get a() { return E } }) ; Object.assign(O, O) ; Object.freeze(O) ; ({ ...data, b: S }) ;
        Object.fromEntries([[S, E]]) ; ({ __proto__: O, b: 1 }) ; ({ x, y })""",
    "C": """true ; V ; !V ; (E === E) ; (V === "a") ;
        (V !== undefined) ; (V == null) ; (V != null) ;
        (typeof V === "string") ; (typeof V !== "number") ; (typeof V === "object") ; (N > N) ;
        (C && C) ; (C || C) ; !(C) ; Boolean(E) ; Array.isArray(V) ; Number.isFinite(V) ; V?.K ;
        ["a", "low"].includes(V) ; L.includes(V) ; /a/.test(S) ; L.some((x) => C) ;
        (typeof V?.K === "string") ; (V?.K === 1) ; (input.text.length > 1) ; (V === y)""",
    "E": """S ; S ; N ; N ; L ; O ; O ; C ; V ; V ; V ; V ; null ;
        undefined ; V?.K ; V?.K ; V?.K?.K ;
        O.K ; O[S] ; L[0] ; L[N] ; L.find((x) => C) ; L.pop() ; (C ? E : E) ; (C ? V : E) ; F(E) ;
        (E ?? E) ; (E || E) ; (C && E) ; F(E, E) ; F(...L) ; V! ; (E as any) ; new Date(S) ;
        (() => E) ; (() => E)() ; (y = E) ; V?.K.K ; V?.trim?.() ; V?.map?.((x) => E) ; (E, E) ;
        L.reduce((all, x) => ({ ...all, a: x }), O) ; structuredClone(V) ; x++ ; new Map() ;
        (typeof V?.a === "string" ? V.a : "none") ; new Error(S) ; (out.K = E) ;
        (C ? { a: 1 } : null)?.a ; (C ? undefined : S)?.trim().length ; [1, , 2] ; [S, E].at(N)""",
}
STATEMENTS = """x = E @ y = E @ x = S @ x += E @ y ??= E @ x ||= E @ x++ @ out.K = E @ out[S] = E @
    delete out.K @ list.push(E) @ list.unshift(O) @ list[N % 4] = E @ list.length = 2 @ F(V) @
    if (V && typeof V === "object") V.K = E @ if (out[S]) out[S].K = E @ console.log(V) @
    if (C) { B } @ if (C) { B } else { B } @ if (C) return E @ if (C) throw new Error(S) @
    if (C) x = E; else x = E @ try { B } catch (error) { B } @ try { B } finally { B } @
    try { throw V } catch (error) { if (error?.K) error.K = E } @ Object.assign(out, O) @
    for (const item of [...L]) { x = item; B } @
    for (let i = 0; i < 2; i++) { B; if (C) break; B } @
    for (const key in O) { out[key] = E } @ L.forEach((each) => { y = each; B }) @
    switch (V) { case "a": B; case "low": B; break; default: B } @ [x, y] = L @ ({ a: x } = O) @
    switch (S) { case "a": return E; case "": { B } } @ do { B; if (C) continue; B } while (false) @
    while (true) { B; break } @ { const alias = V; if (alias?.K) alias.K = E } @
    { const { a = E, ...rest } = O; x = a; y = rest } @
    { const [a, ...rest] = L; y = C ? a : rest } @
    { const x = E; y = x } @ list.forEach((each) => { if (each?.K) delete each.K }) @
    { const box = { held: V }; if (box.held?.K) box.held.K = E } @ if (!(C)) return V @
    { class Box { constructor(held) { if (held?.K) held.K = E } }; new Box(V) } @
    { const String = (value) => value; x = String(E) } @ list.splice(0, 1, E) @ list.fill(E)"""
TOP_STATEMENTS = """x = await E @ y = await later(E) @ y = later(E) @ await state.set("k", V) @
    x = await state.get("k") @ x = await Promise.all(L.map(later)) @ x = await later<any>(E) @
    y = await later(E).then((value) => E) @ done: { B; if (C) break done; B }"""
SCRIPT = """import * as state from "../state.mjs";
async function later(value) { return value }
export default async function run(input: any): Promise<{ a: string }> {
  let data; try { data = JSON.parse(input.json) } catch {}
  let x, y = "low";
  const out = { a: 1 }, list = ["a"];
  function first(x) { if (C) return E; return E }
  const second = (x = "a", ...y) => { switch (x) { case "a": return E; default: return E } };
  T;
  return R;
}"""
RESULTS = """E ; O ; V ; ({ x, y }) ; ({ x, out, list }) ; ({ a: E, b: E, n: N }) ;
    ({ a: S, b: V }) ; ({ a: 1 + V!.K }) ; ({ a: (y = out!.K), b: [1].map(() => out!.K), y }) ;
    ({ a: E, b: E, c: E, d: E, e: L, f: O, x, y, out, list }) ; ({ a: E, b: [E], c: E, x, y })"""


def _options(text, separator=";"):
    return [" ".join(each.split()) for each in re.split(rf"\s{separator}\s", text)]


_RULES = {
    **{letter: _options(text) for letter, text in EXPRESSIONS.items()},
    "V": ["x", "x", "y", "data", "out", "list"],
    "F": ["first", "second"],
    "K": ["a", "a", "b", "n", "items"],
    "R": _options(RESULTS),
}
_LEAVES = {"S": ["input.text", '"a"'], "N": ["1", "input.limit"], "L": ["list", "input.tags"]}
_LEAVES |= {"O": ["out", "({ b: 2 })"], "C": ["x", "data"], "E": ["x", "y", "data", "1", "null"]}
_BLOCKS = {"B": _options(STATEMENTS, "@")}
_BLOCKS["T"] = _BLOCKS["B"] + _options(TOP_STATEMENTS, "@")


def random_script(seed):
    rng = random.Random(seed)

    def expand(text, depth):
        return re.sub(r"\b[BCEFKLNORSTV]\b", lambda found: choose(found[0], depth), text)

    def choose(letter, depth):
        if letter in _BLOCKS:
            count = rng.randint(0, 4) if letter == "T" else rng.randint(0, depth > 0) + (depth > 1)
            return "; ".join(expand(rng.choice(_BLOCKS[letter]), depth - 1) for _ in range(count))
        options = _LEAVES.get(letter) if depth <= 0 else None
        return expand(rng.choice(options or _RULES[letter]), depth - (rng.random() < 0.7))

    lines = SCRIPT.splitlines()
    return "\n".join(expand(line, 3 if "T;" in line else rng.randint(1, 2)) for line in lines)


def hostile_inputs(seed, count):
    """Give inputs that `CONFIG` can expand to."""
    rng = random.Random(seed)

    def value(depth):
        kind = rng.randrange(5 if depth else 2) if depth < 2 else rng.choice([0, 1, 2, 3, 4, 4, 4])
        if kind < 2:
            return rng.choice(TEXTS if kind else [None, True, False, 0, 1, -1.5, 1e308])
        if kind == 2:
            return [value(depth - 1) for _ in range(rng.randrange(3))]
        return {key: value(depth - 1) for key in rng.sample(KEYS, rng.randrange(5))}

    for _ in range(count):
        text = json.dumps(value(2)).replace("1e+308", rng.choice(["1e308", "1e999"]))
        yield CONFIG | {"text": rng.choice(TEXTS), "json": text if rng.random() < 0.9 else "{"}
