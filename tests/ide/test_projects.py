"""What holds for real projects, and for any damage to a test file."""

import shutil
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ide.cursors import opened
from lsp.project import FILES, write
from support import EXAMPLES, NOW
from tangle_lang.base.source import Source
from tangle_lang.diagnostics.findings import apply_edits
from tangle_lang.ide.completion import complete
from tangle_lang.ide.hover import hover
from tangle_lang.ide.navigation import definitions, references
from tangle_lang.ide.rename import RenameError, rename
from tangle_lang.ide.steps import Target
from tangle_lang.ide.symbols import symbols
from tangle_lang.ide.tokens import tokens
from tangle_lang.workspace.workspace import Workspace

TESTS = ["tests/shipping.test.yml", "tests/parent.test.yml", "flows/ship.scenario.yml"]
SCRAPS = ["", "\n", ": ", "- ", "[", "{", "}", '"', "'", ".", "1", "null", "&a ", "*a", "steps."]


def errors(folder, path):
    found = Workspace().check(Source(path.read_text(), str(folder / path.name)), NOW)
    return [each.message for each in found if each.severity == "error"]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_every_step_of_an_example_can_be_renamed(example, tmp_path):
    files = [shutil.copy(each, tmp_path) for each in example.parent.glob(f"{example.stem}.*")]
    own = tmp_path / example.name
    for index in range(
        len(opened(tmp_path, own.name, own.read_text(), "workflow")[0].program.steps)
    ):
        file, _ = opened(tmp_path, own.name, own.read_text(), "workflow")
        offset = Target(file, file.program.steps[index]).span[0]
        for source, edits in rename(file, offset, f"new-{index}"):
            (tmp_path / source.name).write_text(apply_edits(source.text, edits))
    assert len(files) > 1
    assert [error for each in files for error in errors(tmp_path, tmp_path / each)] == []


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    write(root := tmp_path_factory.mktemp("project"), FILES)
    return root


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.sampled_from(TESTS), st.integers(0, 999), st.integers(0, 12), st.sampled_from(SCRAPS))
def test_a_damaged_test_file_is_answered_within_its_text(folder, name, at, cut, scrap):
    whole = FILES[name]
    at %= len(whole)
    text = whole[:at] + scrap + whole[at + cut :]
    file, _ = opened(folder, name, text, name.split(".")[1])
    offset = at + len(scrap)
    start, end = file.source.line_at(offset)
    assert all(
        start <= each.span[0] <= offset <= each.span[1] <= end
        for each in complete(file, offset).items
    )
    own = [*filter(None, [hover(file, offset, NOW)]), *symbols(file), *tokens(file)]
    places = [(file.source, each.span) for each in own]
    places += [each[:2] for each in (*definitions(file, offset), *references(file, offset))]
    with suppress(RenameError):
        places += [
            (source, edit.span) for source, edits in rename(file, offset, "a-b") for edit in edits
        ]
    assert all(0 <= span[0] <= span[1] <= len(source.text) + 1 for source, span in places)
