"""Renaming a field that a script returns."""

import textwrap

import pytest

from support import workflow
from tangle_lang.diagnostics.findings import apply_edits
from tangle_lang.ide.file import File
from tangle_lang.ide.rename import RenameError
from tangle_lang.ide.script_fields import field_at, rename_field
from tangle_lang.workspace.workspace import Workspace


def flow(code, read="steps.stats.total"):
    return workflow(
        f"- id: stats\n  script.run:\n    source: |\n{textwrap.indent(code, ' ' * 6)}\n"
        f"- agent.run: {{ profile: a, prompt: '${{{read}}}' }}\n"
    )


def renamed(folder, text, name="sum", **others):
    """Each changed file's text, after a rename at the last `total` of the workflow."""
    for stem, each in {"a": text, **others}.items():
        (folder / f"{stem.replace('_', '.')}.yml").write_text(each)
    workspace = Workspace()
    file = File.open(workspace, workspace.read(str(folder / "a.yml")), "workflow")
    changes = rename_field(file, field_at(file, text.rindex("total")), name)
    return sorted(apply_edits(source.text, edits) for source, edits in changes)


@pytest.mark.parametrize(
    ("code", "read"),
    [
        ("export default (a) => a ? { total: 1 } : { 'total': 2 };", "steps[0].total"),
        ("export default () => { const r = { total: 1 }; r.total += 1; return r; };", None),
        ("const f = () => ({ total: 1 });\nexport default () => ({ ...f() });", None),
        ("interface R { total: number }\nexport const run = (): R => ({ total: 1 });", None),
        ("export default () => ({ a: [1].map((n) => ({ total: n })) });", "steps.stats.a[].total"),
        ("export default () => ({ total: { a: 1 } });", "default(steps.stats.total.a, 1)"),
    ],
)
def test_the_script_and_its_readers_change_together(tmp_path, code, read):
    text = flow(code, read or "steps.stats.total")
    assert renamed(tmp_path, text) == [text.replace("total", "sum")]


def test_a_variable_and_other_fields_keep_their_names(tmp_path):
    code = "const total = 1;\nexport default () => ({ total, old: { total: 2 } });"
    expected = flow(code.replace("{ total,", "{ sum: total,"), "steps.stats.sum")
    assert renamed(tmp_path, flow(code)) == [expected]


def test_mocks_and_expectations_follow(tmp_path):
    tests = (
        "workflow: a.yml\ncases:\n  - name: a\n    state: { total: 1 }\n"
        "    mocks: { stats: [{ output: { FIELD: 1 } }] }\n"
        "    expect:\n      steps: { stats: { output: { FIELD: 1 } } }\n"
        "      that:\n        - { path: steps.stats.FIELD, op: equals, value: 1 }\n"
        "        - { path: 'calls.stats[0].output.FIELD', op: equals, value: 1 }\n"
    )
    text = flow("export default () => ({ total: 1 });")
    _, changed = renamed(tmp_path, text, a_test=tests.replace("FIELD", "total"))
    assert changed == tests.replace("FIELD", "sum")


@pytest.mark.parametrize(
    ("body", "read", "reason"),
    [
        ("return { total: 1, sum: 2 };", "", "already returns `sum`"),
        ("return { total: 1, ...input };", "", "data that the script passes on"),
        ("return JSON.parse(input) as { total: number };", "", "passes on|may depend"),
        (
            "const r = { total: 1 }; console.log(JSON.stringify(r)); return r;",
            "",
            "line 7 of a.yml",
        ),
        ("const r = { total: 1 }; return { ...r, a: r[input] };", "", "may depend|passes on"),
        ("return { total: 1 };", "steps.stats} ${", "the whole value"),
        ("return { total: 1 };", "steps} ${", "the whole value"),
    ],
)
def test_a_rename_that_could_change_the_meaning_is_refused(tmp_path, body, read, reason):
    text = flow(f"export default (input) => {{ {body} }};", f"{read}steps.stats.total")
    with pytest.raises(RenameError, match=reason):
        renamed(tmp_path, text)


FALLBACK = "    onError: { do: { script.run: { source: 'export default () => ({ %s: 0 })' } } }\n"


def with_fallback(own, other):
    text = flow(f"export default () => ({{ {own}: 1 }});")
    return text.replace("    script.run:\n", FALLBACK % other + "    script.run:\n", 1)


@pytest.mark.parametrize(("own", "other"), [("total", "spare"), ("spare", "total")])
def test_readers_follow_a_field_that_only_a_script_or_only_its_fallback_gives(tmp_path, own, other):
    text = with_fallback(own, other)
    assert renamed(tmp_path, text) == [text.replace("total", "sum")]


@pytest.mark.parametrize(("own", "other"), [("total", "total"), ("total", "sum"), ("sum", "total")])
def test_a_name_that_a_script_and_its_fallback_would_share_is_refused(tmp_path, own, other):
    with pytest.raises(RenameError, match=r"may also give `(total|sum)`"):
        renamed(tmp_path, with_fallback(own, other))


def test_a_copy_of_a_file_is_refused(tmp_path):
    text = flow("export default () => ({ total: 1 });")
    with pytest.raises(RenameError, match=r"a copy of `a\.ts`"):
        renamed(tmp_path, text.replace("source: |", "source: | # tangle-lang: file[a.ts]"))


def test_the_items_and_calls_of_a_fan_out_follow(tmp_path):
    script = "{ script.run: { source: 'export default () => ({ total: 1 })' } }"
    tests = (
        "workflow: a.yml\ncases:\n  - name: a\n    mocks: { fan.0: { output: { total: 1 } } }\n"
        "    expect:\n      steps: { fan: { output: { items: [{ output: { total: 1 } }] } } }\n"
        "      that: [{ path: 'calls.fan[0].output.total', op: eq, value: 1 }]\n"
    )
    text = workflow(f"- id: fan\n  foreach: {{ items: [1], do: {script} }}\n")
    assert renamed(tmp_path, text, a_test=tests)[1] == tests.replace("total", "sum")
    text = workflow(f"- id: fan\n  parallel: {{ branches: [{script}, {script}] }}\n")
    with pytest.raises(RenameError, match="another branch's `total`"):
        renamed(tmp_path, text, a_test=tests)


def test_the_tests_of_parents_follow_at_any_remove(tmp_path):
    (tmp_path / "tangle-lang.toml").write_text('[workflows]\nwf_a = "a.yml"\nwf_b = "b.yml"\n')
    call = "- {{ id: {0}, workflow.run: {{ workflow: wf_{0} }} }}\n".format
    inner = "calls.b[0].run.steps.a.calls[0].run.steps.stats"
    paths = f"{inner}.output", f"{inner}.calls[0].output", "calls.b[0].output.steps[0].steps[0]"
    output = "{ b: { output: { steps: [{ steps: [{ total: 1 }] }] } } }"
    tests = (
        f"workflow: c.yml\ncases:\n  - name: a\n    mocks: {output}\n"
        f"    expect:\n      steps: {output}\n      that:\n"
    ) + "".join(f"        - {{ path: '{each}.total', op: exists }}\n" for each in paths)
    text = flow("export default () => ({ total: 1 });")
    family = {"b": workflow(call("a")), "c": workflow(call("b")), "c_test": tests}
    assert renamed(tmp_path, text, **family)[1] == tests.replace("total", "sum")
    family["c"] += "  - agent.run: { profile: a, prompt: '${steps.b}' }\n"
    with pytest.raises(RenameError, match=r"c\.yml passes on the whole value"):
        renamed(tmp_path, text, **family)
