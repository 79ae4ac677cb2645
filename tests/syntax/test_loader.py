"""The expected values are those of npm `yaml`; scripts/compare_yaml.py compares at scale."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from syntax.yaml_writer import Writer
from tangle_lang.base.source import Source
from tangle_lang.diagnostics import limits
from tangle_lang.diagnostics.findings import Edit, apply_edits
from tangle_lang.syntax.editing import edit_value
from tangle_lang.syntax.loader import load
from tangle_lang.syntax.nodes import Broken, Scalar, descendants
from tangle_lang.syntax.offsets import span_in


def faults(text):
    source = Source(text)
    return [
        (each.code, source.position(each.span[0]).line, source[each.span])
        for each in sorted(load(source).diagnostics, key=lambda each: each.span)
    ]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("[on, yes, no, off, 2027-01-04, 1_000, 12:30]", "on yes no off 2027-01-04 1_000 12:30"),
        ("[true, FALSE, ~, null, Null]", [True, False, None, None, None]),
        ("[1, +1, 007, 0x1F, 0o17, 1.0, 1e3, .5]", [1, 1, 7, 31, 15, 1, 1000, 0.5]),
        ("9007199254740993", 9007199254740992),
        (
            "{ url: https://x.example/a?b=c, ask: Ship it? }",
            {"url": "https://x.example/a?b=c", "ask": "Ship it?"},
        ),
        ('{"a":1,"b":{"c":"\\ud83d\\ude80\\/"}}', {"a": 1, "b": {"c": "🚀/"}}),
        ("{ a:[1], b:, c:{ d: 1 } }", {"a": [1], "b": None, "c": {"d": 1}}),
        ("a:\t1\t# why\n\t\nb:\n  -\t2\n \t# note\n", {"a": 1, "b": [2]}),
        ("a: |\n  \tx\n  \t\n  y\n", {"a": "\tx\n\t\ny\n"}),
        ("a: |\n  x\u2028y\x85z\n", {"a": "x\u2028y\x85z\n"}),
        ("a: |\r\n  x\r\n  y\r\n", {"a": "x\ny\n"}),
        ("a: |\n  no final newline", {"a": "no final newline\n"}),
        ("\ufeffa: 1", {"a": 1}),
        ("%YAML 1.2\n---\na: 1\n...\n", {"a": 1}),
        ("a: &my.anchor [1]\nb: *my.anchor", {"a": [1], "b": [1]}),
        ("a: &x { b: 1 }\nc: { <<: *x }", {"a": {"b": 1}, "c": {"<<": {"b": 1}}}),
        ("{ +1: a, true: b, 1.10: c }", {"1": "a", "true": "b", "1.1": "c"}),
        ("a: !!str 1\nb: !!int '2'", {"a": "1", "b": 2}),
        ("a: [\n  1,\n]\n? b\n: 2", {"a": [1], "b": 2}),
        ('{\n\t"a": [\n\t\t1\n\t]\n}', {"a": [1]}),
    ],
)
def test_meaning(text, value):
    document = load(Source(text))
    assert document.diagnostics == []
    assert document.root.value == (value.split() if isinstance(value, str) else value)


@pytest.mark.parametrize(
    ("text", "line", "marked", "fixed"),
    [
        ("a: { b: ${x.y}, c: 1 }", 1, "${x.y}", 'a: { b: "${x.y}", c: 1 }'),
        ("a: { b: x[].y }", 1, "x[].y", 'a: { b: "x[].y" }'),
        ('a: [steps["b"].c]', 1, 'steps["b"].c', """a: ['steps["b"].c']"""),
        ("a:\n  b: 1\n  harn\n  c: 1", 3, "harn", None),
        ("a:\n  harn\n  c: 1", 2, "harn", None),
        ("a:\n  b:1\n  c: 2", 2, "b:", "a:\n  b: 1\n  c: 2"),
        ("a: VERDICT: approve", 1, "VERDICT: approve", 'a: "VERDICT: approve"'),
        ("a: @agent", 1, "@agent", 'a: "@agent"'),
        ("a: [urgent] fix", 1, "[urgent] fix", 'a: "[urgent] fix"'),
        ('a: "x\nb: "y"', 1, '"', None),
        ('a: 1\nb: "never\n  closed', 2, '"', None),
        ('a: "${steps["b"].c}"', 1, '"', """a: '${steps["b"].c}'"""),
        ("a: 'it's'", 1, "'", '''a: "it's"'''),
        ('a: "\\d"', 1, "\\d", 'a: "\\\\d"'),
        ("a: [b, c\nd: 1", 1, "[", None),
        ("a:\n  b: 1\n c: 2", 3, "c: 2", None),
        ("a:\n  b: 1\n   c: 2", 3, "c", None),
        ("a: {{ x }}", 1, "{ x }", None),
        ("a: [1,\n2]", 2, "2]", None),
        ("```yaml\na: 1\n```\n", 1, "```yaml", "a: 1\n"),
        ("a:\xa01\nb: 2", 1, "\xa0", "a: 1\nb: 2"),
        ("a:\n\xa0 b: 1\n\xa0\xa0c: 2", 2, "\xa0 ", "a:\n  b: 1\n  c: 2"),
        ('a: "x"# why', 1, "#", 'a: "x" # why'),
        ("a:\n  - b: 1\n  -c: 2\n    d: 3", 3, "-", "a:\n  - b: 1\n  - c: 2\n    d: 3"),
        ("a: {b: Hi ${x}, or ${y}}", 1, "Hi ${x}, or ${y}", 'a: {b: "Hi ${x}, or ${y}"}'),
        ("a: Say X: yes\n  or no", 1, "Say X: yes", None),
        ("a: 1\rb: 2", 1, "\r", None),
        ("a\0:\0", 1, "\0", None),
    ],
)
def test_syntax_errors(text, line, marked, fixed):
    assert faults(text) == [("yaml_syntax", line, marked)]
    fix = load(Source(text)).diagnostics[0].fix
    assert (fix and apply_edits(text, fix.edits)) == fixed


def test_a_file_indented_with_tabs_is_one_fault_with_one_fix():
    text = "do:\n\t- a:\n\t\t\tb: 1\n\t- c: 2\n"
    (fault,) = load(Source(text)).diagnostics
    assert fault.code == "tab_indentation"
    assert apply_edits(text, fault.fix.edits) == "do:\n  - a:\n      b: 1\n  - c: 2\n"


def test_reading_goes_on_after_a_broken_entry():
    text = "do:\n  - a: x: y\n  - b: 1\n  - c: [\n    d\nname: n\n"
    document = load(Source(text))
    assert [fault[1] for fault in faults(text)] == [2, 4]
    assert [type(item) is Broken for item in document.root.elements("do")] == [True, False, True]
    assert document.root.value["name"] == "n"


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("a: 1\na: 2", ("duplicate_key", 2, "a")),
        ("a: 1\n---\nb: 2", ("multiple_documents", 2, "---")),
        ("a: &x [*x]", ("invalid_alias", 1, "*x")),
        ("a: *x", ("invalid_alias", 1, "*x")),
        ("a: &x 1\nb: [" + "*x, " * 100 + "]", ("invalid_alias", 2, "*x")),
    ],
)
def test_faults_that_parse(text, fault):
    assert faults(text) == [fault]


def laughs(levels, first):
    lines = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, levels)]
    return "\n".join([f"a0: &a0 {first}", *lines])


@pytest.mark.parametrize(
    "text",
    [
        "[" * 100_000,
        "- " * 100_000,
        "[" * (limits.MAX_DEPTH + 1) + "]" * (limits.MAX_DEPTH + 1),
        "a0: &a0 []\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 100)),
        laughs(12, "x"),
        laughs(4, "x" * 100_000),
        "#" * (limits.MAX_CHARACTERS + 1),
    ],
    ids=["flow", "block", "just past", "depth by alias", "many aliases", "long aliases", "size"],
)
def test_limits(text):
    assert [fault[0] for fault in faults(text)] == ["input_limit"]


def test_nesting_up_to_the_limit_is_read():
    assert faults("[" * limits.MAX_DEPTH + "]" * limits.MAX_DEPTH) == []


@pytest.mark.parametrize(
    "scalar",
    [
        "one MARK two",
        "one\n  two\n\n  MARK",
        "'it''s\n  MARK'",
        '"\\u00e9\\t\\"\\ud83d\\ude80 \\\n  \\x41\\nMARK"',
        "|\n\n  one\n    two MARK\n",
        ">- # MARK\n  one\n  two\n\n   MARK\n",
        "&anchor !!str 🚀 MARK",
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_positions_inside_scalars(scalar, newline):
    source = Source(f"key: {scalar}".replace("\n", newline))
    node = load(source).root.get("key")
    start = node.value.index("MARK")
    at = source.text.rindex("MARK")
    assert span_in(source, node, start, start + 4) == (at, at + 4)


@pytest.mark.parametrize("template", ["k: {}", "k: [{}]", "k: '{}'", 'k: "{}"', "k: |-\n  {}"])
def test_edits_keep_the_quoting_valid(template):
    source = Source(template.format("a.b"))
    *_, (_, node) = descendants(load(source).root)
    edits = edit_value(source, node, [Edit((1, 3), """["it's: #1"]""")])
    *_, (_, edited) = descendants(load(Source(apply_edits(source.text, edits))).root)
    assert edited.value == """a["it's: #1"]"""


@pytest.mark.parametrize("seeds", [range(start, start + 500) for start in (0, 500)])
def test_every_letter_of_a_generated_document_has_its_place(seeds):
    for seed in seeds:
        source = Source(Writer(seed).document())
        for _, node in descendants(load(source).root):
            if isinstance(node, Scalar) and isinstance(node.value, str):
                for at, letter in enumerate(node.value):
                    if letter.isascii() and letter.isalpha():
                        assert source[span_in(source, node, at, at + 1)] == letter, seed


@given(st.text("ab:-? \t\n\r#&*!|>'\"%@[]{},\\é\u2028", max_size=40))
def test_any_text_gives_a_document_with_faults_inside_it(text):
    for fault in load(Source(text)).diagnostics:
        assert 0 <= fault.span[0] <= fault.span[1] <= len(text)


def test_an_old_version_is_marked_where_it_is_declared():
    source = Source("# A comment.\n%YAML 1.1\n---\na: 1\n")
    assert [source[each.span] for each in load(source).diagnostics] == ["%YAML 1.1"]
