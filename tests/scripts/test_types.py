"""The type that is inferred for a script's output, and where its fields are written."""

import pytest

from tangle_lang.scripts.analysis import analyze_script


def shown(type):
    """Like TypeScript. `…` ends a list of fields that is open, and `?` one that is partial."""
    if str(type) == "any":
        return "any"
    if type.kinds == {"array"}:
        return f"[{shown(type.element())}]"
    if "object" not in type.kinds:
        return str(type)
    fields = [f"{name}: {shown(field)}" for name, field in type.fields.items()]
    ending = {"complete": [], "partial": ["?"], "open": ["…"]}[type.coverage]
    return "{" + ", ".join(fields + ending) + "}" + (" | null" if "null" in type.kinds else "")


def returned(body):
    return shown(analyze_script(f"export default async function (input) {{ {body} }}").returns)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('return { a: 1, "b c": [true], d: null }', "{a: number, b c: [boolean], d: null}"),
        ('if (input) return { s: "a" }; return { s: "b", n: 1 }', '{s: "a" | "b", n: number}'),
        ("if (input) return { a: 1 }", "{a: number} | null"),
        ("try { return { a: 1 } } catch { throw 1 }", "{a: number}"),
        ("input.xs.forEach((x) => { return { x } })", "null"),
        ("throw 1", "any"),
        ("return input", "any"),
        ('const n = input.xs.length, t = "n" + n; return { n, t }', "{n: number, t: string}"),
        ("return { length: input.length }", "{length: any}"),
        ('let s = "a"; if (input) s = "b"; return { s }', '{s: "a" | "b"}'),
        ('let s = "a", n = 0; s += "b"; n += 1; n++; return [s, n]', "[string | number]"),
        ("const a = { x: 1 }; return { ...a, y: !a }", "{x: number, y: boolean}"),
        ("return { a: 1, ...input, b: 2 }", "{a: any, b: number, …}"),
        ("return { a: 1, [input.key]: 2 }", "{a: any, …}"),
        ("return { a: 1, ...(input ? { b: 1 } : {}) }", "{a: number, b: number | null}"),
        ("return { a: 1, toJSON() {} }", "any"),
        ("return { d: new Date(), e: new Date().toISOString() }", "{d: any, e: string}"),
        ("return input.xs.map((x) => ({ id: x.id })).filter(Boolean)", "[{id: any}]"),
        ("const rows = []; rows.push({ id: 1 }); return { rows }", "{rows: [{id: number}]}"),
        ("const make = async () => ({ a: 1 }); return await make()", "{a: number}"),
        ("function f() { return { next: f() } } return f()", "{next: any}"),
        ("const a = { x: 1 }; { const a = { y: 1 }; return a }", "{y: number}"),
        ('return { a: "${trigger.a}", b: ${trigger.b} }', "{a: string, b: any}"),
    ],
)
def test_literals_and_constants(body, expected):
    assert returned(body) == expected


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("console.log(out, out.a)", "{a: {b: number}}"),
        ("out.c = true", "{a: {b: number}, c: boolean}"),
        ("delete out.a", "{a: {b: number} | null}"),
        ("out.a.c = 1", "{a: {b: any, …}}"),
        ("((it) => { it.c = 1 })(out.a)", "{a: {b: any, …}}"),
        ("[out].map((it) => it.a.b); const seen = []; seen.push(out)", "{a: {b: number}}"),
        ("const all = [out]; const [first] = all; first.c = 1", "{a: any, …}"),
        ("out[input.key] = 1", "{a: any, …}"),
        ("Object.assign(out, input)", "{a: any, …}"),
        ("const alias = out; alias.c = 1", "{a: any, …}"),
        ("const get = () => out; get().c = 1", "{a: any, …}"),
        ("for (const each of [out]) each.c = 1", "{a: any, …}"),
        ("({ c: out.c } = input)", "{a: {b: number}, c: any}"),
    ],
)
def test_a_constant_may_change(change, expected):
    assert returned(f"const out = {{ a: {{ b: 1 }} }}; {change}; return out") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("export const run = (): Promise<{ a?: 1 }> => f()", "{a: number | null}"),
        ("export default (): { a: string } => ({ a: f(), b: 1 })", "{a: string, b: number}"),
        ("export default (): { a: string } => ({ ...f() })", "{a: string}"),
        ("export default () => f() as { a: string[] }", "{a: [string], ?}"),
        ("export default (): Record<string, number> => f()", "{…}"),
        ("export default (): Imported => f()", "any"),
        ("type A = { next: A }; export default (): A => f()", "{next: any}"),
        (
            "interface A { a: 1 } interface B extends A { b: 'x' } export default (): B => f()",
            '{a: number, b: "x"}',
        ),
        ("function main() { return 1 } export { main as run }", "number"),
        ("export default wrap(() => 1)", "any"),
        ("export default () => { ok: true }", "null"),
    ],
)
def test_annotations_and_exports(text, expected):
    assert shown(analyze_script(text).returns) == expected


def test_a_field_is_found_in_each_return():
    text = """export default (input) => {
      const rows = [{ "é": 1 }];
      if (input) return { count: 0 };
      return { rows, count: 1 };
    }"""
    script = analyze_script(text)
    assert [start for start, _ in script.field_spans("count")] == [
        text.index("count: 0"),
        text.index("count: 1"),
    ]
    assert [text[start:end] for start, end in script.field_spans("rows", 0, "é")] == ["é"]
    assert script.field_spans("absent") == []


def test_a_type_that_doubles_at_each_level_is_cut_short():
    levels = "".join(f"const f{n} = () => ({{ a: f{n + 1}(), b: f{n + 1}() }});" for n in range(60))
    assert list(analyze_script(levels + "export default f0").returns.fields) == ["a", "b"]


def test_calls_of_the_platform_are_found_through_any_name():
    script = analyze_script("""
        import { HubClient as Client } from "../hub.mjs";
        import { set as remember } from "../state.mjs";
        const KEY = "cursor", { tools } = Client.fromEnv(), other = { tools };
        export default async (input) => {
          await remember(KEY, 1);
          await remember("seen:" + input.id, true);
          await tools.invoke("slack.post_message", { ...input, channel: "C1", blocks: [-2] });
          await tools.invoke(input.path, {});
          await input.tools.invoke("not.the_hub", {});
        }""")
    assert [(key.name, str(key.type), key.is_prefix) for key in script.state_keys] == [
        ("cursor", "number", False),
        ("seen:", "boolean", True),
    ]
    ((path, _, given, *_),) = script.tool_calls
    assert (path, given.is_open, given.fields["channel"].value) == (
        "slack.post_message",
        True,
        "C1",
    )
    assert given.fields["blocks"].items[0].value == -2
