"""Adds pinned cases to a test file, and leaves every character of the rest as it is."""

import os
import re
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from tangle_lang.base.errors import FileError
from tangle_lang.base.source import Source
from tangle_lang.base.values import Json, same
from tangle_lang.diagnostics.findings import Edit, apply_edits
from tangle_lang.runtime.scenario import Options
from tangle_lang.syntax.dumping import to_one_line, to_yaml
from tangle_lang.syntax.loader import load
from tangle_lang.syntax.nodes import Node
from tangle_lang.testing.checks import check_tests
from tangle_lang.testing.pins.book import PinBook
from tangle_lang.testing.pins.records import PINNED_START
from tangle_lang.testing.pins.storing import TestLoader, pins_path
from tangle_lang.testing.suites import Suite

_HEADER = """\
# Each case with `pinned: true` must do just what {pins} says. Read that file.
# This one is yours to edit. After a change that is meant, run `tangle-lang test --update`.
"""
_DASH = re.compile(r"^( *)-(?=\s)", re.MULTILINE)


class NewCase(NamedTuple):
    data: Json
    comment: str | None = None


def new_test_file(path: str, workflow: str, defaults: Json, cases: Sequence[NewCase]) -> str:
    """Return the YAML of a new test file, with its header, defaults and cases."""
    head = {"workflow": os.path.basename(workflow)} | ({"defaults": defaults} if defaults else {})
    header = _HEADER.format(pins=" ".join(os.path.basename(pins_path(path)).split()))
    return f"{header}{to_yaml(head)}cases:\n{_block(cases, 2)}"


def with_cases(test: Source, cases: Sequence[NewCase]) -> str:
    """Return a test file's text with more cases. Raises `FileError` if they have no safe place."""
    root = load(test).root
    edits = (Edit(at, new.replace("\n", test.newline)) for at, new in _insertion(test, root, cases))
    text = apply_edits(test.text, list(edits))
    meant = root.value | {"cases": [*(root.value.get("cases") or ()), *(e.data for e in cases)]}
    if not same(load(Source(text, test.name)).root.value, meant):
        raise FileError(f"cannot add to the `cases` of {test.name}; write them as a plain list")
    return text


def lacks_only_cases(test: Source, loader: TestLoader) -> bool:
    """Tell whether a test file has no case yet, and would be valid with one."""
    root = load(test).root
    if not root.text("workflow") or root.value.get("cases") not in (None, []):
        return False
    try:
        text = with_cases(test, [NewCase({"name": "the first case", "pinned": True})])
    except FileError:
        return False
    return not check_tests(Source(text, test.name), loader).errors


def pinned(test: Source, names: Sequence[str], loader: TestLoader, is_new: bool) -> PinBook:
    """Play some cases of a test file, and return its pins with theirs. Raises `RefusedError`."""
    suite = Suite(check_tests(test, loader), loader, Options(), updating=True)
    for case in [*suite.cases, *(suite.orphans if is_new else ())]:
        if case.name in names or case.kind == "pin":
            suite.run(case, PINNED_START, strict=False)
    return suite.pins


def _insertion(test: Source, root: Node, cases: Sequence[NewCase]) -> list[Edit]:
    """Return the edits that add cases to a test file, in its own YAML style."""
    text, whole, listed = test.text, root.get("cases"), root.elements("cases")
    in_line = ", ".join(to_one_line(each.data) for each in cases)
    if whole and listed and whole.flow:
        return [Edit((listed[-1].end, listed[-1].end), f", {in_line}")]
    if root.flow:
        start = root.start + 1
        return [
            Edit(whole.span, f"[{in_line}]")
            if whole
            else Edit((start, start), f" cases: [{in_line}],")
        ]
    if listed:
        margin = len(_DASH.findall(text, 0, listed[0].start)[-1])
        return [_below(text, listed[-1].end, margin, "\n" + _block(cases, margin))]
    margin = test.position(root.start).column - 1
    if not whole:
        block = textwrap.indent(f"cases:\n{_block(cases, 2)}", " " * margin)
        return [_below(text, root.end, margin, block)]
    # The key has no value, or one that says so: `[]` or `null`.
    blank = Edit((len(text[: whole.start].rstrip(" ")), whole.end), "")
    return [blank, _below(text, whole.end, margin, _block(cases, margin + 2))]


def _below(text: str, end: int, margin: int, block: str) -> Edit:
    """Insert lines below an entry that ends at `end`, and below the comments indented under it."""
    rest = re.compile(rf".*?(?=\r?$)(?:\s*\n {{{margin + 1},}}#.*?(?=\r?$))*", re.MULTILINE)
    found = rest.match(text, len(text[:end].rstrip()))
    assert found
    at = found.end()
    return Edit((at, at), "\n" + (block.removesuffix("\n") if text[at:] else block))


def _block(cases: Sequence[NewCase], margin: int) -> str:
    """Format cases as an indented YAML list, with blank lines between them."""

    def written(case: NewCase) -> str:
        """Format one case as an indented YAML list item, under its comment."""
        text = textwrap.dedent(to_yaml([case.data]))
        return textwrap.indent(f"# {case.comment}\n{text}" if case.comment else text, " " * margin)

    return "\n".join(map(written, cases))
