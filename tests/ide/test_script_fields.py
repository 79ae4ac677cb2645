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
