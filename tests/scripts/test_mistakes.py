"""Scripts that run and cannot do what is meant, each beside the sound code that is most like it."""
# ruff: noqa: E501

import re
import textwrap

import pytest

from support import found

IMPORTS = 'import * as state from "../state.mjs"; import { HubClient } from "../hub.mjs";'
INPUT = '{ a: "${trigger.a}", b: "${trigger.b}", twin: "${trigger.a}", low: "${lower(trigger.a)}", days: 7, ttlSeconds: 90, names: [x, y] }'
ROWS = "const rows = JSON.parse(input.a); "
ENTRY = 'const e = await state.getEntry("n"); const n = e?.value ?? 0; '


def step(body, name="s", given=INPUT):
    code = f"{IMPORTS}\nexport default async function run(input) {{\n{body}\n}}"
    grants = "    connections: [github]\n" if "HubClient" in body else ""
    return f"- id: {name}\n  script.run:\n{grants}    input: {given}\n    source: |\n{textwrap.indent(code, ' ' * 6)}\n"


def versions(text):
    """The text with each `«faulty¦sound»` as its first, and then as its second, alternative."""
    return [re.sub("«(.*?)¦(.*?)»", f"\\{side}", text) for side in (1, 2)]


# By code, each body with the characters that its one finding marks.
MISTAKES = {
    "impossible_comparison": {
        'return input.a.toLowerCase().trim() === "«H¦h»igh";': '"High"',
        'return input.low.startsWith("«W¦w»ip");': '"Wip"',
        'return ["EUR", "«usd¦USD»"].includes(input.a.toUpperCase());': '"usd"',
        'switch (input.a.toLowerCase()) { case "«O¦o»pen": return 1; }': '"Open"',
        "return /^Fixes/«¦i».test(input.a.toLowerCase());": "/^Fixes/",
        ROWS + 'return rows.map((r) => r.name.toLowerCase()).includes("«B¦b»ug");': '"Bug"',
        "return input.a !== input.«twin¦b»;": "input.a !== input.twin",
        "return Number(input.a) > Number(input.«twin¦b»);": "Number(input.a) > Number(input.twin)",
        "return input.a.match(/x/) !== «undefined¦null»;": "undefined",
        ROWS + "const hit = rows.find((r) => r.ok); return hit === «null¦undefined»;": "null",
        'const was = await state.get("k"); await state.set("k", 1); return was === «null¦undefined»;': "null",
        "return «Number(input.a) === NaN¦Number.isNaN(Number(input.a))»;": "NaN",
        ROWS + "return rows« === []¦.length === 0»;": "[]",
        ROWS + 'return typeof rows === "«array¦object»";': '"array"',
        'return Number(input.a).toFixed(0) === «0¦"0"»;': "0",
        ROWS + "return rows.length «>=¦>» 0;": "rows.length >= 0",
        "return new Date().getUTCDay() === «7¦0»;": "7",
        'return input.a === "x" || «¦input.a === »"y";': '"y"',
        'return input.a !== "x" «||¦&&» input.a !== "y";': 'input.a !== "x" || input.a !== "y"',
        'if (input.a.indexOf("x")«¦ >= 0») return 1;': "indexOf",
        ROWS + "const bad = rows.filter((r) => r.bad); if (bad«¦.length») return bad;": "bad",
        'const r = await fetch("https://api.github.com"); return r.status === «"404"¦404»;': '"404"',
        ROWS + "return rows.length === «input.b¦Number(input.b)»;": "input.b",
        'return «!input.a ===¦input.a !==» "x";': '"x"',
        'return input.a === «undefined¦""»;': "undefined",
        'return input.a «??¦||» "UTC";': '"UTC"',
        "return new Date(input.a)«¦.getTime()» === new Date(input.b)«¦.getTime()»;": "new Date(input.a) === new Date(input.b)",
        'return [{ name: "a" }]«¦.map((r) => r.name)».includes("a");': '"a"',
        "const n = Number(input.a); return n < 1 «&&¦||» n > 5;": "n < 1 && n > 5",
        "const n = Number(input.a); return n >= 1 «||¦&&» n <= 5;": "n >= 1 || n <= 5",
        'const n = Number(input.a); if (n > «10¦500») return "m"; if (n >= 99) return "l";': "n >= 99",
        'const n = Number(input.a); return n < «9¦1» ? "a" : n < input.days ? "b" : "c";': "n < input.days",
        "const n = «input.a¦Number(input.a)»; return Number.isInteger(n);": "n",
        'let s = input.a; if (s «=¦===» "x") return s;': 's = "x"',
    },
    "unknown_field": {
        "const m = /v(\\d+)(?:[(]x)?/.exec(input.a); return m?.[«2¦1»];": "m?.[2]",
        "return input.a.match(/v(?<major>\\d+)/).groups.«minor¦major»;": "minor",
        'const e = await state.get«¦Entry»("n"); await state.set("n", 1); return e?.value;': "state.get",
        'const e = await state.get«¦Entry»("n"); await state.cas("n", e?.version ?? 0, { a: 1 });': "state.get",
        'const was = (await state.get("k")) ?? {}; await state.set("k", { count: 1 }); return was.«cuont¦count»;': "cuont",
        'const n = (await state.get«Entry¦»("n")) ?? 0; await state.set("n", n + 1);': "state.getEntry",
    },
    "script_mistake": {
        'const old = (await state.get("k")) ?? []; await state.set("k", [...new Set([...old, ...input.names])].slice(«0, 99¦-99»));': "slice",
        'const old = (await state.get("k")) ?? []; await state.set("k", [...old, input.a].slice(«0, 99¦-99»));': "slice",
        'const old = (await state.get("k")) ?? []; await state.set("k", [input.a, ...old].slice(«-99¦0, 99»));': "slice",
        "const m = input.a.match(/#(\\d+)/); return m && Number(m[«0¦1»]);": "m[0]",
        "return input.a.match(/order (\\d+)/«g¦»)?.[1];": "input.a.match(/order (\\d+)/g)?.[1]",
        ROWS + "return rows.map((r) => «{ id: r.id }¦({ id: r.id })»);": "map",
        ROWS + "return rows.filter(«async ¦»(r) => r.ok);": "filter",
        "let t = input.a; «¦t = »t.trim(); return t;": "trim",
        ROWS + "return rows.reduce((sum, r) => sum + r.size«¦, 0»);": "reduce",
        'return input.a.split(",").map(Number).sort(«¦(a, b) => a - b»);': "sort",
        ROWS + "return rows.sort((a, b) => a.n «>¦-» b.n);": "a.n > b.n",
        ROWS + "for (const r «in¦of» rows) console.log(r.id);": "r",
        "for (const name «in¦of» input.names) console.log(name);": "name",
        ROWS + "return rows[rows.length«¦ - 1»];": "rows.length",
        ROWS + "for (let i = 0; i «<=¦<» rows.length; i++) console.log(rows[i].id);": "i <= rows.length",
        'return input.a.toLowerCase«¦()» === "x";': "toLowerCase",
        'const r = await fetch("https://api.github.com"); return «r¦(await r.json())».items;': "items",
        "return Date.now«¦()» - 5;": "now",
        'const r = await fetch("https://api.github.com"); return await r.json«¦()»;': "json",
        'return «"x" in input.names¦input.names.includes("x")»;': '"x" in input.names',
        ROWS + "return rows.filter((r) => r.ok)«¦.length» > 0;": "rows.filter((r) => r.ok)",
        ROWS + "return Math.max(0, «¦...»rows.map((r) => r.n));": "rows.map((r) => r.n)",
        "let all = []; «all = ¦»all.push(1); return all;": "push",
        ROWS + "const ids = rows.«forEach¦map»((r) => r.id); return ids;": "forEach",
        ROWS + "return rows.«forEach¦some»((r) => { if (r.bad) return true; });": "return true;",
        "return Number(input.a)«.toFixed(2)¦» + 1;": "Number(input.a).toFixed(2) + 1",
        ROWS + "let sum«¦ = 0»; for (const r of rows) sum += r.n; return sum;": "sum",
        ROWS + "const by = {}; for (const r of rows) by[r.k] = «by[r.k]¦(by[r.k] ?? 0)» + 1; return by;": "by[r.k]",
        ROWS + "const by = {}; for (const r of rows) { «¦by[r.k] ??= []; »by[r.k].push(r); } return by;": "by[r.k]",
        ROWS + "const seen = new Set(rows); return { seen«¦: [...seen]» };": "seen",
        'const was = (await state.get("n")) ?? 0; await state.set("n", «input.a¦Number(input.a)»); return was + 1;': "was + 1",
        ENTRY + 'await state.cas("n", «n + 1, e?.version¦e?.version, n + 1»);': "n + 1",
        ENTRY + 'await state.cas("n", «n¦e?.version», n + 1);': "n",
        ENTRY + 'await state.cas("n", e?.version, n«¦ + 1»);': "n",
        ENTRY + 'await state.cas("n", e?.version, «n + 1¦(n + 1) % 2»); return input.names[n];': "n",
        'const all = (await state.get("all"))«¦ ?? []»; await state.set("all", [1, ...all]);': 'state.get("all")',
        'const all = «JSON.parse¦»((await state.get("all")) ?? "[]"); await state.set("all", [1]);': '(await state.get("all")) ?? "[]"',
    },
    "script_missing_await": {
        'const ok = (r) => r.ok; return ok(«¦await »fetch("https://api.github.com"));': "fetch",
        ROWS + "return { all: await «¦Promise.all»(rows.map(async (r) => r.id)) };": "map",
    },
    "mixed_time_units": {
        "return Date.now() - input.days * 86400«¦_000»;": "input.days * 86400",
        "const HOUR = 60 * 60«¦ * 1000»; return Date.now() - Date.parse(input.a) > 2 * HOUR;": "2 * HOUR",
        "return Date.now() + input.ttlSeconds«¦ * 1000»;": "input.ttlSeconds",
        "return (Date.now() - new Date(input.a).getTime()) / «86400¦864e5»;": "86400",
        "return Math.floor(Date.now() / 1000) - 30 * 60« * 1000¦»;": "30 * 60 * 1000",
        "const row: { seenAt: string } = JSON.parse(input.a); return «¦Date.parse»(row.seenAt) < Date.now();": "(row.seenAt)",
        "return new Date(Date.now()« / 1000¦»);": "Date.now() / 1000",
    },
}  # fmt: skip
SOUND = [
    'return [...input.a].slice(0, 80).join("");',
    'const all = [...((await state.get("k")) ?? []), input.a]; all.sort(); await state.set("k", all.slice(0, 9));',
    'const old = (await state.get("k")) ?? []; const kept = [...old, input.a].slice(0, 9); await state.set("k", kept); return kept.includes(input.a);',
    'const hub = HubClient.fromEnv(); let n = 1, hasNextPage = true; while (hasNextPage) { const { result } = await hub.tools.invoke("github.things.list", { page: n++ }); hasNextPage = result.more; }',
    'const hub = HubClient.fromEnv(); let page; do { page = (await hub.tools.invoke("github.things.get", {})).result; } while (page.pending);',
    'return ["USD", "usd"].includes(input.a.toLowerCase());',
    'return input.a.toLowerCase().replace("x", "X") === "X";',
    "const n = Number(input.a); return n !== n;",
    "const m = input.a.match(/x/); return m === null || m === undefined;",
    ROWS + "return rows?.text?.match(/x/) === undefined;",
    'const at = input.a.indexOf("x"); if (at < 0) return 0; return at ? 1 : 2;',
    ROWS + "const some = rows?.filter((r) => r.ok); return some ? some : [];",
    ROWS + "const some = rows.filter((r) => r.ok); return some && some.length;",
    'return input.a === "x" || input.b || "y";',
    "return Number(input.a.match(/(\\d+) days/)?.[1]) + parseInt(input.a.match(/(\\d+) days/)[0]);",
    "return input.a.match(/\\d+/g)[2];",
    ROWS + "rows.map((r) => { console.log(r); });",
    ROWS + "await Promise.all(rows.map(async (r) => { console.log(r); }));",
    ROWS + "return rows.reduce((a, b) => (a.n - b.n > 0 ? a : b));",
    ROWS + "return rows.reduce((sum, n) => sum + n);",
    ROWS + "for (const key in rows) console.log(key.length, rows[key].id);",
    "for (const i in input.names) console.log(input.names[i]);",
    "const o = { filter() {}, trim: () => 1 }; o.trim(); if (o.filter()) return 1;",
    'const ok = async (r) => (await r).ok; return ok(fetch("https://api.github.com"));',
    'const e = (await state.get("k")) ?? {}; await state.set("k", { value: 1, version: 2 }); return e.value;',
    'const at = await state.get("at"); if (Date.now() - at < 6e4) return 1; await state.set("at", Date.now());',
    'await state.set("k", [1]); return (await state.get("k")).length;',
    'const id = (await state.get("id")) ?? Math.random(); await state.set("id", id);',
    ENTRY + 'await state.cas("n", e?.version, n + 1); return input.names[n] ?? "nobody";',
    "return [Date.now() / 1000 - 3600, (Date.now() - Date.parse(input.a)) / 1000 / 60 > 60 * 2];",
    "return [Date.now() + 90000, Date.now() + 60 * 500, (Date.now() - Date.parse(input.a)) / 3600 / 1000];",
    'await state.set("k", 1); return state.getEntry("k").then((e) => e.value);',
    'return !input.a.indexOf("v1.");',
    ROWS + "if (rows.filter(input.b)) return 1;",
    'const parts = input.a.split(","); return parts && parts.some(Boolean);',
    'return input.a === undefined || input.a === "" ? input.b ?? "" : 1;',
    'return input.days === 7 || input.days === "7";',
    "const n = Number(input.a); if (n > 9) console.log(n); if (n > 99) return n >= 5 && n <= 5;",
    "const clock = Date.now; return [clock(), input.names.map(Math.random)];",
    "const o = {}; Object.assign(o, { n: 0 }); o.n++; return o;",
    "const seen = new Set([1]); const f = () => ({ seen }); return f().seen.size;",
    "const row: { seenAt: number } = JSON.parse(input.a); return row.seenAt < Date.now();",
    ROWS + "let total = 0; for (const page of rows) total = page.total; return total;",
    ROWS + "const [a, b] = rows.map(async (r) => r); return [await a, await b];",
    ROWS + "const all = rows.map(async (r) => r); while (all.length) await all.shift();",
    ROWS + "return rows.map(async (r) => r).reduce(async (a, b) => (await a) + (await b), 0);",
    ROWS + "rows.query.filter(1); rows.place.replace(input.b); return rows;",
    "const all = input.a.match(/#(\\d+)/g); return { first: all?.[0], second: all?.[1] };",
    "return Number.isFinite(input.a) ? input.a : Number(input.a);",
    "const SECOND = 1e3; return Date.now() - 60 * 60 * SECOND;",
    "const day = new Date().getDay(); return day === 0 || day === 7;",
    'const parts = input.a.split(","); return parts ? parts[0] : "";',
    'const names = { "-1": "down" }; return names[-1];',
]


@pytest.mark.parametrize(
    ("code", "body"), [(code, body) for code, bodies in MISTAKES.items() for body in bodies]
)
def test_a_mistake_is_marked_once_and_its_mending_is_clean(code, body):
    faulty, mended = versions(body)
    assert found(step(faulty)) == [(code, MISTAKES[code][body])]
    assert found(step(mended)) == []


@pytest.mark.parametrize("body", SOUND)
def test_sound_code_that_looks_like_a_mistake(body):
    assert found(step(body)) == []


HUB = "const hub = HubClient.fromEnv(); const all = []; "
PAGES = HUB + 'for (let page = 1; page < 9; page++) { const { result } = await hub.tools.invoke("github.pulls.list", { owner: "a", repo: "b", %s }); all.push(...result); if (result.length < %d) break; } return all;'  # fmt: skip
CURSOR = HUB + 'let cursor; do { const { result } = await hub.tools.invoke("github.things.list", { %s }); all.push(...result.rows); cursor = result.next; } while (cursor); return all;'  # fmt: skip


def test_a_page_may_be_asked_for_through_another_variable():
    body = CURSOR.replace("let cursor;", "let cursor; const query = {};") % "...query"
    assert found(step(body.replace("cursor = result", "cursor = query.after = result"))) == []


def two_steps(first, second, given='{ key: "${steps.s.key}" }'):
    return step(first, given='{ who: "${trigger.team}" }') + step(second, "t", given)


READ = 'const key = "at:" + input.who; const at = (await state.get(key)) ?? 0; return { key, old: Date.now() - at > 6e4 };'
LISTED = 'const { result } = await HubClient.fromEnv().tools.invoke("github.pulls.list", { owner: "a", repo: "b", per_page: %s }); '
EACH = '- foreach:\n    items: "${steps.s.all}"\n    do: { agent.run: { profile: p, prompt: "${item}" } }\n'
SEEN = 'await state.set("n:" + input.k, ((await state.get("n:" + input.k)) ?? 0) + 1);'


@pytest.mark.parametrize(
    ("text", "code", "marked"),
    [
        (two_steps(READ, 'await state.set(«"at:" + ¦»input.key, Date.now());'), "state_never_written", "key"),
        (two_steps(READ, "await state.set(input.key, Date.now()« / 1000¦»);"), "mixed_time_units", "at"),
        (step(SEEN, given='{ k: "${trigger.«alert¦team».id}" }'), "state_only_grows", '"n:" + input.k'),
        (step(ROWS + "return { all: rows.slice(0, «80¦50»).map((r) => r.id) };") + EACH, "tool_limit", "80"),
        (step(LISTED % 100 + "return { all: result.filter((p) => p.draft)«¦.slice(-20)» };") + EACH, "tool_limit", "100"),
        (step(LISTED % "«60¦30»" + "const all = []; for (const p of result) all.push(p.number); return { all };") + EACH, "tool_limit", "60"),
        (step(PAGES % ("per_page: 100«¦, page»", 100)), "tool_limit", "page"),
        (step(PAGES % ("per_page: «50¦100», page", 100)), "tool_limit", "100"),
        (step(PAGES.replace("result.length", "result.rows.length") % ("per_page: «50¦100», page", 100)), "tool_limit", "100"),
        (step(PAGES.replace("return all", "return { all: all.slice(0, «80¦50») }") % ("per_page: 100, page", 100)) + EACH, "tool_limit", "80"),
        (step(LISTED % 100 + "const all = []; for (const p of result) «¦if (all.length < 50) »all.push(p.number); return { all };") + EACH, "tool_limit", "100"),
        (step(CURSOR % "«¦cursor»"), "tool_limit", "cursor"),
        (step(LISTED % 100 + '«¦if (result.length > 50) throw new Error("too many"); »return { all: result };') + EACH, "tool_limit", "100"),
    ],
)  # fmt: skip
def test_values_are_followed_from_step_to_step(text, code, marked):
    faulty, mended = versions(text)
    assert found(faulty) == [(code, marked)]
    assert found(mended) == []


def test_a_boolean_that_arrives_as_text_is_truthy_wherever_it_is_tested():
    head = "on: { provider_event: { connection: github, event: pull_request, actions: [opened] } }\ndo:\n"
    draft = "${trigger.payload.pull_request.draft}"
    for test in ("Boolean(input.draft)", "input.draft && 1"):
        text = head + step(f"return {{ a: {test} }};", given=f'{{ draft: "{draft}" }}')
        assert found(text) == [("wrong_input_type", f'"{draft}"')]


@pytest.mark.parametrize(
    ("event", "field", "age"),
    [
        ("slack, event: slack.app_mention", "ts", "Date.now() - Number(input.at)«¦ * 1000»"),
        ("github, event: issues, actions: [closed]", "issue.created_at", "Date.now() - «Number¦Date.parse»(input.at)"),
    ],
)  # fmt: skip
def test_a_providers_time_is_not_in_milliseconds(event, field, age):
    head = f"on: {{ provider_event: {{ connection: {event} }} }}\ndo:\n"
    text = head + step(f"return {age};", given=f'{{ at: "${{trigger.payload.{field}}}" }}')
    faulty, mended = versions(text)
    assert found(faulty) == [("mixed_time_units", "Number(input.at)")]
    assert found(mended) == []
