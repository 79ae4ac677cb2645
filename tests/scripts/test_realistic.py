"""Scripts as people write them: correct ones get no finding, and each fault gets one."""
# ruff: noqa: E501

import json

import pytest

from support import compiled

IMPORTS = """import * as state from "../state.mjs"; import { emitFile } from "../artifacts.mjs";
import { HubClient } from "../hub.mjs"; const hub = HubClient.fromEnv();"""
TEXT = "wrong_input_type"
AWAIT = "script_missing_await"


def findings(parameter, body, helpers=""):
    source = f"{IMPORTS} {helpers}; export default async ({parameter}) => {{ {body} }}"
    result = compiled(f"""
        - id: a
          script.run:
            source: "export default () => ({{ n: 1, flag: true, list: [1], name: 'x' + 1 }})"
        - script.run:
            connections: [gmail]
            input: {{ n: "${{steps.a.n}}", m: "${{steps.a.n}}", flag: "${{steps.a.flag}}", list: "${{steps.a.list}}", name: "${{steps.a.name}}", labels: [a, b] }}
            source: {json.dumps(source)}
        """)
    own = (each for each in result.diagnostics if each.code != "state_never_written")
    return [(each.code, result.source[each.span]) for each in own]


@pytest.mark.parametrize(
    "script",
    [
        ("i: { list: string[] }", "return parse(i.list).length", "const parse = <T,>(v: unknown): T => JSON.parse(v as string)"),
        ("i: { n: number }", "return toInt(i.n) + 1", "function toInt(v) { return parseInt(String(v)) }"),
        ("i: { flag: boolean }", "return String(i.flag) === 'true'"),
        ("i", "return i.flag === true || i.flag === 'true'"),
        ("i", "for (const k in i) i[k] = JSON.parse(i[k]); return i.list.map(String)"),
        ("i", "revive(i); return i.list.map(String)", "function revive(o) { for (const k in o) o[k] = JSON.parse(o[k]) }"),
        ("i", "Object.assign(i, { extra: 2 }); return i.extra"),
        ("i", "return or(i.limit, 3)", "const or = (v, d) => (v === undefined ? d : v)"),
        ("i", "return [Boolean(i.dry), i.loud === true, Array.isArray(i.tags), Number(i.top) || 9]"),
        ("i", "return [Object.hasOwn(i, 'b') ? i.b : 0, i.hasOwnProperty('c') ? i.c : 0]"),
        ("i", "for (const letter of i.name) console.log(letter); return i.name + i.n + 1"),
        ("i", "return typeof i.labels === 'string' ? JSON.parse(i.labels) : i.labels"),
        ("i", "return login(i.name)", "const login = (user) => user.login ?? user"),
        ("i", "return walk(i)", "function walk(x) { return x && [walk(x.left), walk(x.right), walk(x.up)] }"),
        ("i", "const top: number = i.top ?? 9; return [top, (i.max as number) || 3]"),
        ("i: { n: string } | { other: string }", "return i.other"),
        ("i: Partial<{ n: string; other: string }>", "return i.other"),
        ("i: { name: string & { brand: 1 } }", "return i.name.trim()"),
        ("", "const saving = state.set('a', 1); if (saving) await saving"),
        ("", "const p = state.get('a'); await Promise.race([p]); return new Map().get(1) === p"),
        ("", "const out = { all: [state.get('a')] }; out.all = await Promise.all(out.all); return out"),
        ("", "const r = await hub.tools.invoke('gmail.list_messages', {}); return r.error ?? open(r)", "const open = (r) => r.result"),
    ],
)  # fmt: skip
def test_a_correct_script_gets_no_finding(script):
    assert findings(*script) == []


@pytest.mark.parametrize(
    ("parameter", "body", "code", "marked"),
    [
        ("i: unknown", "const { list } = i as { list: string[] }; return list.length", TEXT, '"${steps.a.list}"'),
        ("i", "const all: string[] = i.list; return all[0]", TEXT, '"${steps.a.list}"'),
        ("i", "return Array.isArray(i.list) ? i.list.map(String) : []", TEXT, '"${steps.a.list}"'),
        ("i", "return i.flag === true", TEXT, '"${steps.a.flag}"'),
        ("i", "if (!i.flag) return 1", TEXT, '"${steps.a.flag}"'),
        ("i", "return i.n !== 3", TEXT, '"${steps.a.n}"'),
        ("i", "return i.n + 1", TEXT, '"${steps.a.n}"'),
        ("i", "return i.n + i.m", TEXT, '"${steps.a.n}"'),
        ("i", "return JSON.parse(i.labels)", "wrong_input_type", "i.labels"),
        ("i", "return JSON.parse(i.absent)", "input_not_passed", "absent"),
        ("", "let seen = state.get('a'); if (!seen) seen = []; return seen", AWAIT, "state.get"),
        ("i", "const last = state.get('a'); return last !== i.name", AWAIT, "state.get"),
        ("", "return new Set(state.get('a')).size", AWAIT, "state.get"),
        ("", "const old = state.get('a'); await state.set('a', old)", AWAIT, "state.get"),
        ("", "const ref = emitFile('a', 'b'); const out = { ref }; return out", AWAIT, "emitFile"),
        ("", "return { report: { files: [emitFile('a', 'b')] } }", AWAIT, "emitFile"),
        ("", "const all = await hub.tools.invoke('gmail.list_messages', {}); for (const m of all) m", "unknown_field", "all"),
        ("", "return String.raw`a` + { a: 1 bb: 2 }", "script_syntax", "bb"),
    ],
)  # fmt: skip
def test_a_fault_is_found_once(parameter, body, code, marked):
    assert findings(parameter, body) == [(code, marked)]
