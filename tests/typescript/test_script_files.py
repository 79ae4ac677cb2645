"""The comment that names a script's own file."""

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from support import run, workflow
from tangle_lang import api
from tangle_lang.base.source import Source
from tangle_lang.diagnostics.findings import apply_edits
from tangle_lang.ir.compiler import Compilation
from tangle_lang.typescript.script_files import drift

CODE = "// It's new.\nexport default () => {\n\n  return { ok: true };\n};\n"
NOTE = "# tangle-lang: file[lib/a.ts]"
LAYOUTS = [
    f"- script.run:\n    {NOTE}\n    source: |\n      export default () => 1;\n\n    input: 55\n",
    f"- script.run:\n    source: >- {NOTE}\n      export default\n      () => 1;\n    input: 55\n",
    f'- script.run:\n    source: "export default () => 1" {NOTE}\n    input: 55\n',
    f"{NOTE}\n- script.run: {{ source: 'export default () => 1', input: 55 }}\n",
    f"- script.run:\n    {NOTE}\n    source:\n    input: 55\n",
    f"- script.run:\n    input: 55\n    {NOTE}\n    source:\n      export default () => 1",
]


@pytest.fixture
def project(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/a.ts").write_bytes(("\ufeff" + CODE).replace("\n", "\r\n").encode())
    return tmp_path


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("layout", LAYOUTS)
@seed(1)
@settings(max_examples=15, deadline=None, database=None)
@given(st.just(CODE) | st.text(" \t\n#:'\"a\\é\x85\x1b", min_size=1).filter(str.strip))
def test_the_fix_copies_the_file_in_and_changes_nothing_else(layout, newline, code):
    text = workflow(layout).replace("\n", newline)
    (found,) = drift(Compilation(Source(text)), lambda _: code)
    fixed = Compilation(Source(apply_edits(text, found.fix.edits)))
    config = fixed.analysis.root.value["do"][0]["script.run"]
    assert (config["source"].strip(), config["input"]) == (code.strip(), 55)
    assert NOTE in fixed.source.text
    assert drift(fixed, lambda _: code) == []


def test_a_plain_validate_reports_drift_and_only_an_unsafe_fix_copies(project):
    (project / "a.yml").write_text(workflow(LAYOUTS[0]))
    found = run("validate", "--fix", "--format", "concise", cwd=project)
    assert found.returncode == 1
    assert found.stdout.startswith("a.yml:7:9: ")
    assert run("validate", "--unsafe-fixes", "--strict", cwd=project).returncode == 0
    assert "        // It's new.\n" in (project / "a.yml").read_text()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LAYOUTS[0].replace("a.ts", "b.ts"), "there is no file `lib/b.ts`"),
        (LAYOUTS[0].replace("lib/a.ts", "a.yml"), "must end in"),
        (f"{NOTE}\n- wait.timer: {{ seconds: 60 }}", "not about one script"),
    ],
)
def test_a_comment_that_leads_nowhere_is_reported(project, text, message):
    (project / "a.yml").write_text(workflow(text))
    (found,) = api.validate(project / "a.yml")
    assert found.code == "script_file_drift"
    assert message in found.message
