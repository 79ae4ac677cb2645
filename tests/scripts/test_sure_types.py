"""The sure type of a script's result: exact where the code is, and wide where JavaScript is."""

import pytest

from tangle_lang.base.types import ANY
from tangle_lang.base.values import compact_json
from tangle_lang.scripts.sure.result import sure_result

GIVEN = {"text": "${trigger.text}", "limit": 3}


def shown(type):
    """Like TypeScript. `?` marks a field that may be missing, and `…` an open list of fields."""
    if type.kinds == ANY.kinds:
        return "any"
    if type.constants:
        return " | ".join(sorted(map(compact_json, type.constants)))
    return " | ".join(sorted(part(type, kind) for kind in type.kinds))


def part(type, kind):
    if kind == "array":
        return f"[{shown(type.element())}]"
    if kind != "object":
        return kind
    fields = [f"{k}{'?' * (k not in type.required)}: {shown(v)}" for k, v in type.fields.items()]
    return "{" + ", ".join(fields + ["…"] * (type.coverage != "complete")) + "}"


def returned(body, top=""):
    start = "export default async function (input) { const data = JSON.parse(input.text);"
    return shown(sure_result(f"{top}\n{start} {body} }}", GIVEN))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("return { a: 1, b: [true], c: null, d: `x` }", '{a: 1, b: [true], c: null, d: "x"}'),
        (
            "return { text: input.text, limit: input.limit, no: input.no }",
            "{text: string, limit: 3}",
        ),
        ('switch (data) { case 1: return "a"; default: return "b" }', '"a" | "b"'),
        ('switch (data) { case 1: case 2: return "a"; default: throw 1 }', '"a"'),
        ('let s; switch (data) { case 1: s = "a"; break; default: s = "b" } return s', '"a" | "b"'),
        ('let s; if (data) s = "a"; else s = "b"; return { s }', '{s: "a" | "b"}'),
        ('let s = null; s = "a"; return s', '"a"'),
        ("try { return { ok: true } } catch { return { ok: false } }", "{ok: false | true}"),
        ("if (!data) throw new Error(data); return { big: data.n > 1 }", "{big: false | true}"),
        ("while (true) { if (data) return 1 }", "1"),
        ('return [String(data), "n" + data.n, data.n + input.text]', "[string]"),
        ("return { b: Boolean(data), n: input.text.length }", "{b: false | true, n: number}"),
        ("let n = 0; for (const each of data) n += 1; return n", "number"),
        ('const make = (s) => ({ s }); return data ? make("a") : make("b")', '{s: "a" | "b"}'),
        ("async function f() { return { a: 1 } } return await f<number>()", "{a: 1}"),
        ("return data.items.map((x) => ({ id: String(x.id) }))", "[{id: string}]"),
        ("return { n: data.items.filter((x) => x.open).length }", "{n: number}"),
        ("return { title: data.title.trim() }", "{title: string}"),
        ('return { ...data, status: "ok" }', '{status: "ok", …}'),
        ("const rows = []; rows.push({ id: 1 }); console.log(rows); return rows", "[{id: 1}]"),
        ("return { at: new Date().toISOString() }", "{at: string}"),
        ("const n = Number(data); if (!Number.isFinite(n)) throw 1; return { n }", "{n: number}"),
        ('return { s: typeof data.s === "string" ? data.s : "" }', "{s: string}"),
        ('return data.risk === "low" ? data.risk : "high"', '"high" | "low"'),
        ('if (!["a", "b"].includes(data.s)) throw 1; return data.s', '"a" | "b"'),
        ('return { v: input.text.match(/v(.)/)?.[1] ?? "none" }', "{v: string}"),
    ],
)
def test_it_is_exact_where_the_code_is(body, expected):
    assert returned(body) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("return { n: Number(input.text) }", "{n: null | number}"),
        ("return Number(input.text) || 0", "null | number"),
        ("return 1 / input.text.length", "null | number"),
        ("return Math.max(...[1].filter(() => data))", "null | number"),
        ('return { risk: data.risk! as "low" }', "{risk?: any}"),
        ("return [1, , 1]", "[1 | null]"),
        ("return { n: data.length }", "{n?: any}"),
        (
            'const o = data ? { s: "a" } : null; return { s: o?.s, t: [o?.s] }',
            '{s?: "a", t: ["a" | null]}',
        ),
        ('return { s: ["a"].find((x) => x === data), t: input.text[9] }', '{s?: "a", t?: string}'),
        ('switch (data) { case 1: return "a" }', '"a" | null'),
        ('switch (data) { case 1: break; default: return "a" }', '"a" | null'),
        ('let s; try { data.x.y; s = "a" } catch {} return { s }', '{s?: "a"}'),
        ("const o = { a: 1 }; if (data) o.b = 2; return o", "{a: 1, b?: 2}"),
        ("const o = { a: 1 }, p = [o]; delete p[0].a; return o", "{a?: 1}"),
        ('const o = { a: 1 }; ((p) => { p.a = "x" })(o); return o', '{a: "x" | 1}'),
        ("const o = { a: 1 }; structuredClone(o); return { o }", "{o?: any}"),
        ("return { a: 1, ...data }", "{a: any, …}"),
        ('return { s: { low: "ok" }[input.text] ?? "no" }', "{s?: any}"),
        ("return { a: 1, toJSON() {} }", "any"),
        ("return { get a() { return 1 } }", "any"),
        ("return { d: new Date(input.text) }", "{d: null | string}"),
        ("const String = (x) => x; return { s: String(data) }", "{s: any}"),
        ("Math.round = () => null; return Math.round(1)", "any"),
        ("eval(input.text); return 1", "any"),
        ("const r = await fetch(input.text); return { s: (await r.json()).s.trim() }", "{s?: any}"),
        ('return { s: "${trigger.s}" }', "any"),
        ("return 1 + data!.n", "any"),
        ("const a = 1; return ((p = a) => { const a = 2; return p })()", "any"),
        ("return {", "any"),
    ],
)
def test_it_is_wide_where_javascript_is(body, expected):
    assert returned(body) == expected


def test_the_state_and_the_hub_give_anything_and_change_nothing():
    top = 'import { get, set } from "../state.mjs"; import { HubClient } from "../hub.mjs";'
    body = """const out = { a: 1 }; await set("k", out);
    const reply = await HubClient.fromEnv().tools.invoke("a.b", out);
    return { out, old: await get("k"), id: reply.result.id }"""
    assert returned(body, top) == "{out: {a: 1}, old?: any, id?: any}"


def test_an_entry_point_that_is_replaced_can_give_anything():
    assert sure_result("export default function run() { return 1 }; run = () => 2") is ANY


@pytest.mark.parametrize(
    "body",
    [
        "return " + "[" * 400 + "]" * 400,
        "return " + "(data && " * 45 + "1" + ")" * 45,
        "const a0 = [];" + "".join(f"const a{n + 1} = [a{n}];" for n in range(900)) + "return a900",
        "".join(f"function f{n}() {{ return f{n + 1}() }}" for n in range(600)) + "return f0()",
    ],
    ids=["nesting", "conditions", "values", "calls"],
)
def test_deep_scripts_get_a_type(body):
    source = f"export default function (data) {{ {body} }}"
    assert sure_result(source).kinds
