"""What the real TypeScript finds, and all that it must leave alone."""

# ruff: noqa: E501

import json
import textwrap

import pytest

from support import EXAMPLES, compiled
from tangle_lang.cli.manual import example_of
from tangle_lang.diagnostics.findings import apply_edits
from tangle_lang.typescript.checking import TYPE_ERROR, TypeCheck, type_errors

pytest.importorskip("deno")

INPUT = '{ text: "${trigger.text}", limit: 3, tags: [a, b], rules: [{ min: 1 }, { max: 2 }], options: { deep: true } }'
IMPORTS = """\
import * as state from "../state.mjs";
import { emitFile, readArtifact } from "../artifacts.mjs";
import { HubClient } from "../hub.mjs";
import { createHash } from "node:crypto";
"""

# Each body, with the characters that its one finding marks.
FAULTY = {
    "return input.text.match(/[a-z]+/g).lenght;": "lenght",
    "const words = input.text.match(/[a-z]+/g); if (!words.lenght) return 1;": "lenght",
    "const words = input.text.match(/[a-z]+/g); return { size: words.size };": "size",
    "const i: { amount_remaining: number } = JSON.parse(input.text); return i.amount_remainig;": (
        "amount_remainig"
    ),
    "const i = JSON.parse(input.text) as { amount: number }; return { amuont: i.amuont };": "amuont",
    "const [totals] = [{ open: 1 }]; return totals.closed + 1;": "closed",
    "const totals = { open: 1 }; totals.closed += 1; return totals;": "closed",
    "const [{ opend }] = [{ opened: 1 }]; return opend;": "opend",
    "return input.limit.trim();": "trim",
    'return input.tags.contains("a");': "contains",
    "return input.tags.map((tag) => tag.toUppercase());": "toUppercase",
    'return "😀😀é" + new Set([1]).length;': "length",
    'return createHash("sha1").updat("a");': "updat",
    'return (await fetch("https://api.github.com")).jsn();': "jsn",
    'return fetch("https://api.github.com", { methd: "POST" });': "methd",
    'return (await state.getEntry("k")).verison;': "verison",
    'await state.cas("k", 1);': "cas",
    'await emitFile("a.csv");': "emitFile",
    'return (await emitFile("a", "b")).bytesize;': "bytesize",
    'return HubClient.fromEnv().tools.invok("github.pulls.get");': "invok",
    "return input.tags.length();": "length",
    "for (const each of { a: 1 }) console.log(each);": "{ a: 1 }",
    "return input.tags.flat() > 0;": "input.tags.flat() > 0",
    "return input.tags.at(0) === 0;": "input.tags.at(0) === 0",
    'const s = input.text as "open" | "done"; return s === "opne";': 's === "opne"',
    "const a = b + 1; const b = 2; return a;": "b",
    'switch (input.text as "open" | "done") { case "opened": return 1; }': '"opened"',
    "return Math.max(input.tags.flat());": "input.tags.flat()",
    'return [[{ name: "a" }]].flat().includes("a");': '"a"',
    "return console.log(input).length;": "length",
    "return Map();": "Map()",
    'return input.tags.map("name");': '"name"',
    "return (await readArtifact(input.text)).length;": "input.text",
    'const ref = await emitFile("a", "b"); return JSON.parse(await readArtifact(ref));': (
        "await readArtifact(ref)"
    ),
    'return await emitFile("a.csv", input.tags);': "input.tags",
}
SOUND = [
    "const o = {}; o.a = 1; o.b = o.a + 1; return o.b;",
    "const o = { a: 1 }; o.b = 2; return o.b;",
    "const o = { count: 1 }; o.counts = []; o.counts.push(1); return o;",
    "const o = { a: 1 }; o[input.text] = 2; return o.b + 1;",
    "const o = { a: 1 }; Object.assign(o, JSON.parse(input.text)); return o.b + 1;",
    "const rows = [{ a: 1 }]; rows.push({ a: 2, b: 3 }); return rows[1].b + 1;",
    "const o = { a: 1 }; const add = (x) => { x.b = 1; }; add(o); return o.b + 1;",
    'let data = "{}"; data = JSON.parse(data); return data.items.length;',
    "let best = null; for (const x of JSON.parse(input.text)) best = x; return best.id;",
    "input.text = JSON.parse(input.text); return input.text.map((x) => x.id);",
    'const v = typeof input.text === "string" ? JSON.parse(input.text) : input.text.rows; return v;',
    "return Array.isArray(input.text) ? input.text.map(String) : [];",
    "try { return 1; } catch (e) { return e.code + e.message; }",
    "try { return 1; } catch (e) { if (e instanceof Error && e.status === 409) return e.code; }",
    'const r = await fetch("https://api.github.com"); const b = await r.json(); return b.a.b;',
    'const b = await (await fetch("https://api.github.com")).json(); for (const x of b) x.y();',
    "return Object.values(JSON.parse(input.text)).map((x) => x.id).sort((a, b) => a - b);",
    "return Object.entries(JSON.parse(input.text)).filter(([, v]) => v.n > 1 && v > 2);",
    "const f = (a, b) => a + (b ?? 0); return f(1) + f(1, 2, 3);",
    'return new Date(input.text) - new Date() + parseInt(input.limit) + isNaN("a") + input.text * 2;',
    "return input.limit > input.text || input.text == 3;",
    'return input.limit === 3 || input.limit === "3";',
    "let done = false; input.tags.forEach(() => { done = true; }); return done === true;",
    'const MODE = "fast"; return MODE === "slow";',
    "return input.rules.map((rule) => rule.min + rule.max);",
    "const { absent = 3, options: { shallow = 1 } } = input; return absent + shallow;",
    "const { verbose } = input; return verbose ? input.options.other ?? 1 : 2;",
    "await new Promise((done) => setTimeout(() => done(), 1)); return process.env.HOME;",
    "class A { constructor() { this.n = 1; } } return new A().n;",
    "return input.tags.reduce((sum, tag) => { sum[tag] = 1; return sum; }, {}).a;",
    "const m = new Map(); m.set(1, { a: 1 }); return m.get(1).a + [...new Set(JSON.parse(input.text))][0].b;",
    "const n: number = input.text; const s: string = 1; return [n, s];",
    'const name = "${trigger.name}"; return name === "ann" ? ${trigger.rows}.anything : name.length;',
    'return (await readArtifact(JSON.parse(input.text))).text() + (await state.get("k")).a;',
    'await state.delete("k"); return Buffer.from("a").toString("base64") + crypto.randomUUID();',
    "const f = (o = { a: 1 }) => o.b + 1; const g = ({ a = 1, c } = {}) => a + c; return [f, g];",
    "const o = { a: 1 }; fill(o); function fill(x) {} if (o.extra) return o.extra.name;",
    'const s = input.limit ? "a" : "b"; if (s === "a") return 1; return s !== "a";',
    'return readArtifact(typeof input.text === "string" ? JSON.parse(input.text) : input.text);',
    "input.text = JSON.parse(input.text); return readArtifact(input.text);",
    'return [await emitFile("a", [1, 2]), await emitFile("b", new TextEncoder().encode("a").buffer)];',
    'return JSON.parse(Buffer.from(input.text, "base64"));',
    "// @ts-ignore\nreturn input.tags.lenght;",
]
# A plain check reports each of these.
KNOWN = [
    "return input.tags > 0;",
    'return input.tags.length === "0";',
    "return Math.max([1, 2]);",
    'return [{ name: "a" }].includes("a");',
    "return input.tags.forEach(String).length;",
    'return input.text.split(" ").lenght;',
    'const words = input.text.split(" "); if (!words.lenght) return 1;',
    'const words = input.text.split(" "); return { size: words.size };',
    "const totals = { open: 1 }; return totals.closed + 1;",
    "const totals = { opened: 1 }; const { opend } = totals; return opend;",
    "return input.text.map((x) => x).length + input.text.filter(Boolean).length;",
    "return input.limt + 1;",
    "return input.text === 3;",
    'const entry = state.getEntry("k"); return entry.value;',
    'return state.put("k", 1);',
    'return (await HubClient.fromEnv().tools.invoke("github.pulls.get", {})).title;',
    "return nowhere;",
    "return input.tags.lenght +;",
]
CODE = 'export default (input) =>\n  "it\'s \\"é😀\\"" + input.text.trim().lenght;'
STYLES = [
    "|\n" + textwrap.indent(CODE, " " * 6),
    ">-\n" + textwrap.indent(CODE, " " * 6),
    json.dumps(CODE),
    "'" + CODE.replace("'", "''").replace("\n", "\n      ") + "'",
    "export default input =>\n      input.text.trim().lenght",
]
PARAMETERS = [
    "function run(input: any) { return input.limit.trim(); }",
    "function (input: { limit: string; more?: number }) { return input.more + input.limit.trim(); }",
    "({ limit }) => limit.trim()",
    "async (input = {}) => input.limit.trim()",
    "(input?) => input.limit.trim()",
    "(input: Record<string, any>) => input.limit.trim()",
]


def step(source):
    return f"- script.run:\n    connections: [github]\n    input: {INPUT}\n    source: {source}\n"


def with_body(body):
    code = f"{IMPORTS}export default async function run(input) {{\n{body}\n}}"
    return step("|\n" + textwrap.indent(code, " " * 6))


IGNORE = "# tangle-lang: ignore[script_type_error]\n"
EXAMPLE = example_of(TYPE_ERROR)
TEXTS = [
    *map(with_body, [*FAULTY, *SOUND, *KNOWN]),
    *map(step, STYLES),
    *(step(f"|\n      export default {each}") for each in PARAMETERS),
    *(IGNORE + each for each in EXAMPLE),
    *EXAMPLE,
    *(path.read_text() for path in EXAMPLES),
]


@pytest.fixture(scope="module")
def checked():
    """Each text's compilation and TypeScript's findings, all from one process."""
    compilations = list(map(compiled, TEXTS))
    results = type_errors(list(map(TypeCheck, compilations)))
    return dict(zip(TEXTS, zip(compilations, results, strict=True), strict=True))


def marked(result):
    compilation, found = result
    return [compilation.source[each.span] for each in found]


@pytest.mark.parametrize("body", FAULTY)
def test_a_mistake_is_marked_once_at_its_characters(checked, body):
    assert marked(checked[with_body(body)]) == [FAULTY[body]]


@pytest.mark.parametrize("body", SOUND)
def test_sound_untyped_code_stays_clean(checked, body):
    compilation, found = checked[with_body(body)]
    assert TypeCheck(compilation).texts
    assert found == []


@pytest.mark.parametrize("body", KNOWN)
def test_what_a_plain_check_reports_is_not_repeated(checked, body):
    compilation, found = checked[with_body(body)]
    assert len(compilation.problems) > len(compiled(with_body("return input;")).problems)
    assert found == []


@pytest.mark.parametrize("source", STYLES)
def test_each_scalar_style_has_exact_places_and_a_fix(checked, source):
    compilation, (finding,) = checked[step(source)]
    fixed = apply_edits(compilation.source.text, finding.alternatives[0].edits)
    assert compilation.source[finding.span] == "lenght"
    assert fixed == compilation.source.text.replace("lenght", "length")


@pytest.mark.parametrize("function", PARAMETERS)
def test_the_input_has_the_type_in_which_it_arrives(checked, function):
    assert marked(checked[step(f"|\n      export default {function}")]) == ["trim"]


def test_a_field_that_a_type_merely_lacks_is_a_warning(checked):
    _, (unproved,) = checked[with_body("const [totals] = [{ open: 1 }]; return totals.closed + 1;")]
    _, (proved,) = checked[EXAMPLE.faulty]
    assert (unproved.severity, proved.severity) == ("warning", "error")
    assert proved.help == "did you mean `length`?"
    assert checked[EXAMPLE.fixed][1] == []


def test_an_ignore_comment_is_judged_only_by_typescript(checked):
    assert checked[IGNORE + EXAMPLE.faulty][1] == []
    compilation, found = checked[IGNORE + EXAMPLE.fixed]
    assert compilation.problems == []
    assert [each.code for each in found] == ["unused_ignore"]


def test_the_examples_are_clean(checked):
    assert [each for path in EXAMPLES for each in checked[path.read_text()][1]] == []
