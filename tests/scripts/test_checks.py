"""The findings about scripts, as a workflow's author gets them."""

import json
import subprocess
import sys

import pytest

from support import ROOT, compiled, found
from tangle_lang.diagnostics.findings import apply_edits

STATE = 'import * as state from "../state.mjs";'
HUB = 'import { HubClient } from "../hub.mjs"; const hub = HubClient.fromEnv();'


def step(source, settings=""):
    return f"- id: s\n  script.run:\n    {settings}\n    source: |\n      {source}\n"


def body(code, imports=STATE):
    return step(f"{imports} export default async () => {{ {code} }}")


@pytest.mark.parametrize(
    ("statement", "code", "marked", "fixed"),
    [
        ('import { get } from "./state.mjs"', "script_import", "./state.mjs", "../state.mjs"),
        ('import "../hub.js"', "script_import", "../hub.js", "../hub.mjs"),
        ('import "node:crytpo"', "script_import", "node:crytpo", "node:crypto"),
        ('import "./helpers.ts"', "script_import", "./helpers.ts", None),
        ('import _ from "lodash"', "script_import", "lodash", None),
        ('await import("@octokit/rest")', "script_import", "@octokit/rest", None),
        ('import { Stats, PathLike } from "fs"', "script_import", "PathLike", "type PathLike"),
        ('import { gett } from "../state.mjs"', "script_import", "gett", "get"),
        ('import state from "../state.mjs"', "script_import", "state", None),
        ('import { jion } from "path"', "script_import", "jion", "join"),
        ('import { Box } from "../sdk.mjs"', "script_import", "Box", None),
        (STATE + " state.remove", "script_import", "remove", None),
        ("Deno.exit(); Deno.exit()", "script_name_error", "Deno", None),
        ('require("fs")', "script_name_error", "require", None),
        ("const total = 1; console.log(totla)", "script_name_error", "totla", "total"),
        ("{ const a = 1 } a", "script_name_error", "a", None),
        ("Promise.try(() => 1)", "script_name_error", "try", None),
        ("const n = 0; n++", "script_name_error", "n", None),
    ],
)  # fmt: skip
def test_names_and_modules(statement, code, marked, fixed):
    result = compiled(step(f"{statement}; export default () => 1"))
    (finding,) = result.diagnostics
    assert (finding.code, result.source[finding.span]) == (code, marked)
    assert (finding.fix and finding.fix.edits[0].text) == fixed
    assert not (finding.fix and finding.fix.safe)


@pytest.mark.parametrize(
    "statement",
    [
        'import { Sandbox } from "../sdk.mjs"; import { loopUntil } from "./../loops.mjs"',
        'import { type PathLike } from "fs"; import type { A } from "a"; import "node:sqlite"',
        'import fs, * as all from "fs"; import { ReadableStream } from "stream/web"; all.newer',
        'try { await import("sharp") } catch {}',
        'if (typeof Deno !== "undefined") Deno.exit()',
        "globalThis.cache = 1; cache",
        "if (Promise.try) Promise.try(() => 1)",
        "later(); function later() { return [arguments, hoisted]; } var hoisted",
        "const { a: [b = Buffer], ...c } = process; for (const d of b) c.e(d, undefined, NaN)",
        "interface A { b: Unknown } let c: typeof nothing; class D<T> { e?: T; f(g: T) { g } }",
        'const text = "enum A { B } require(1)"; // Deno.exit()',
    ],
)
def test_valid_scripts_are_quiet(statement):
    assert found(step(f"{statement}\n      export default () => 1"), hints=True) == []


@pytest.mark.parametrize(
    ("source", "is_reported"),
    [
        ("export function main() {}", True),
        ("export default { run() {} }", True),
        ("export type run = 1", True),
        ("export const a = 1, run = () => 1", False),
        ("export const { run } = globalThis", False),
        ("export default 1; export function run() {}", False),
        ("const f = () => 1; export { f as default }", False),
    ],
)
def test_the_entry_point(source, is_reported):
    assert found(step(source)) == [("script_without_run", "source")] * is_reported


@pytest.mark.parametrize(
    "code",
    [
        'if (state.get("a")) return 1',
        'const a = state.get("a"); return a + 1',
        'return state.get("a") ?? 0',
        'return { a: state.get("a") }',
        'const { b } = state.get("a")',
        'return state.get("a").length',
        'state.get("a");',
    ],
)
def test_a_missing_await(code):
    assert found(body(code)) == [("script_missing_await", "state.get")]


@pytest.mark.parametrize(
    "code",
    [
        'return state.get("a")',
        'const a = state.get("a"); return { a: await a }',
        'await Promise.all(["a"].map((key) => state.get(key)))',
        'const jobs = { a: state.get("a") }; await jobs.a',
        'state.get("a").then(console.log); void state.set("a", 1)',
    ],
)
def test_a_promise_that_is_handled(code):
    assert found(body(code)) == []


@pytest.mark.parametrize(
    ("code", "call"),
    [
        ("const response = fetch(URL); return response.ok", "fetch"),
        ("const response = await fetch(URL); return response.json().id", "response.json"),
        ("const load = async () => []; return load().length", "load"),
        ("fetch(URL); const load = async () => []; load(); return load()", None),
        ("async function* load() {} for await (const each of load());", None),
    ],
)
def test_other_promises_are_reported_only_when_used_as_values(code, call):
    assert found(body(code)) == [("script_missing_await", call)] * bool(call)


@pytest.mark.parametrize(
    ("use", "name"),
    [
        ("const reply = CALL; return reply.channels", "channels"),
        ("const { channels = [] } = CALL", "channels"),
        ("const { result = {} } = CALL; return result.channels", None),
        ("const reply = CALL; return reply.result ?? reply.channels", None),
        ("return CALL", None),
    ],
)
def test_the_answer_of_a_tool_is_under_result(use, name):
    code = use.replace("CALL", 'await hub.tools.invoke("slack.list_channels", {})')
    source = f"{HUB} export default async () => {{ {code} }}"
    assert found(step(source, "connections: [slack]")) == [("unknown_field", name)] * bool(name)


def test_a_state_key_is_compared_with_those_that_scripts_set():
    later = '- agent.run: { profile: p, prompt: "${state.%s}" }'
    first = body('await state.set("lastRun", 1)')
    assert [text for _, text in found(first + later % "last_run")] == ["last_run"]
    assert found(first + later % "lastRun") == []
    assert found(first + later % "cursor") == [("state_never_written", "cursor")]


def given(input, function):
    return found(step(f"export default {function}", f"input: {input}" if input else ""))


@pytest.mark.parametrize(
    ("input", "function", "key"),
    [
        ("{ a: 1 }", "(input: { a: number; b: string }) => 1", "b"),
        ("{ a: 1 }", "({ a, b }) => 1", "b"),
        ("{ a: { b: 1 } }", "(input) => input.a.c.d", "c"),
        ("{ a: [{ b: 1 }, { b: 2 }] }", "(input: { a: { c: 1 }[] }) => 1", "c"),
        ("{ dry_run: true }", "({ dryRun = false }) => 1", "dryRun"),
        (None, "(input) => input.a", "a"),
        ("{ a: 1 }", "(input: { b?: string }) => input.b.length", None),
        ("{ a: 1 }", "(input) => [input.b ?? 1, input.c?.d, input.e ? input.e : 0]", None),
        ("{ a: 1 }", "(input: { a: 1 } | { b: 1 }) => 1", None),
        ("{ a: 1 }", '(input) => input.hasOwnProperty("b")', None),
        ("{ a: 1 }", "(input) => [1].map((input) => input.b)", None),
        (None, "(input = { a: 1 }) => input.a", None),
    ],
)
def test_a_key_that_is_never_passed(input, function, key):
    assert given(input, function) == ([("input_not_passed", key)] if key else [])


@pytest.mark.parametrize(
    ("function", "is_reported"),
    [
        ("(input: { a: string[] }) => input.a.length", True),
        ("(input: { a?: number }) => input.a + 1", True),
        ("({ a }: { a: boolean }) => a", True),
        ("(input: { a: { b: 1; c: 2 } }) => input.a.b", True),
        ("(input) => (input.a ?? []).map(String)", True),
        ("({ a }) => { for (const each of a); }", True),
        ("(input: { a: string }) => JSON.parse(input.a).map(String)", False),
        ("(input: { a: string | number }) => input.a", False),
        ('(input: { a: "x" | "y" }) => input.a.split(",").length', False),
        ("(input: { a: number }) => Number(input.a)", False),
        ('({ a }) => (typeof a === "string" ? JSON.parse(a) : a.b)', False),
        ("({ a }) => { a = JSON.parse(a); return a.b }", False),
    ],
)
def test_an_expression_arrives_as_text(function, is_reported):
    expected = [("wrong_input_type", '"${trigger.a}"')] * is_reported
    assert given('{ a: "${trigger.a}" }', function) == expected


def test_a_literal_keeps_its_type_and_a_whole_input_can_be_text():
    function = "(input: { a: number[] }) => input.a.length"
    assert given("{ a: [1] }", function) == []
    assert given('"${trigger}"', function) == [("wrong_input_type", '"${trigger}"')]


def test_the_length_of_a_known_list_counts_characters():
    second = (
        '- script.run: { input: { a: "${steps.s.%s}" }, source: export default i => i.a.length }'
    )
    first = step('export default () => ({ list: [1], text: "a" })')
    assert found(first + second % "list") == [("wrong_input_type", '"${steps.s.list}"')]
    assert found(first + second % "text") == []


def test_the_output_types_later_reads():
    first = step("export default () => ({ mergedCount: 1 })")
    later = '- agent.run: { profile: p, prompt: "${steps.s.%s}" }'
    assert found(first + later % "merged_count") == [("unknown_field", "merged_count")]
    for name in ("mergedCount", "logs", "error"):
        assert "unknown_field" not in dict(found(first + later % name))


@pytest.mark.parametrize(
    ("connections", "expected"),
    [
        ("[slack]", []),
        ("[hubconn_01J8]", []),
        ("[github]", [("not_granted", "slack.list_channels")]),
        ("[]", [("not_granted", "HubClient.fromEnv")]),
    ],
)
def test_a_tool_needs_its_provider(connections, expected):
    source = HUB + ' export default () => hub.tools.invoke("slack.list_channels", {})'
    assert found(step(source, f"connections: {connections}")) == expected


@pytest.mark.parametrize(
    ("code", "host"),
    [
        ('fetch("https://A.example.com/" + Date.now())', "A.example.com"),
        ('const base = "https://a.example.com"; fetch(base + "/x")', "a.example.com"),
        ('fetch(new URL("https://a.example.com"))', "a.example.com"),
        ('fetch("https://a.example" + ".com")', None),
        ('fetch("https://a.example.com${trigger.rest}")', None),
        ('fetch("https://api.github.com/zen")', None),
        ('const fetch = String; fetch("https://a.example.com/")', None),
    ],
)
def test_a_host_needs_an_egress_entry(code, host):
    hosts = [text for rule, text in found(body(code)) if rule == "not_granted"]
    assert hosts == [host] * bool(host)


LINES = ['const é = "😀\'";', "export default () =>", "  Deno.pid;"]
INDENTED = "".join(f"\n      {line}" for line in LINES)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "scalar",
    [
        "|" + INDENTED,
        ">-" + INDENTED,
        INDENTED,
        "'" + INDENTED.replace("'", "''") + "'",
        json.dumps("\n".join(LINES)).replace("Deno", "\\x44eno"),
    ],
)
def test_positions_are_exact_in_every_style(scalar, newline):
    text = f"name: a\non: {{ webhook: {{}} }}\ndo:\n- script.run:\n    source: {scalar}\n"
    ((code, marked),) = found(text.replace("\n", newline))
    assert (code, marked.replace("\\x44", "D")) == ("script_name_error", "Deno")


def test_a_fix_keeps_the_quotes_around_the_script_valid():
    source = json.dumps('import { PathLike } from "fs"; export default () => 1')
    result = compiled(f"- script.run: {{ source: {source} }}")
    assert found(apply_edits(result.source.text, result.diagnostics[0].fix.edits)) == []


def test_joined_lines_are_named_as_the_cause():
    folded = "- script.run:\n    source: >\n      %s\n      export default () => 1\n"
    assert found(folded % "// first") == [("folded_script", "//")]
    assert "source: |" in compiled(folded % "const a = 1").diagnostics[0].help


def test_a_workflow_without_a_script_does_not_load_the_parser():
    code = """import sys, support
support.found('- agent.run: { profile: p, prompt: "${state.a}" }')
sys.exit("tree_sitter" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT / "tests").returncode == 0
