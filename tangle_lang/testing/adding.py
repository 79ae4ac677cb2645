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
    span, added = _insertion(test, root, cases)
    text = apply_edits(test.text, [Edit(span, added.replace("\n", _line_break(test.text)))])
    meant = root.value | {"cases": [*(root.value.get("cases") or ()), *(e.data for e in cases)]}
    if not same(load(Source(text, test.name)).root.value, meant):
        raise FileError(f"cannot add to the `cases` of {test.name}; write them as a plain list")
    return text


def pinned(test: Source, names: Sequence[str], loader: TestLoader, is_new: bool) -> PinBook:
    """Play some cases of a test file, and return its pins with theirs. Raises `RefusedError`."""
    suite = Suite(check_tests(test, loader), loader, Options(), updating=True)
    for case in [*suite.cases, *(suite.orphans if is_new else ())]:
        if case.name in names or case.kind == "pin":
            suite.run(case, PINNED_START, strict=False)
    return suite.pins


def _insertion(test: Source, root: Node, cases: Sequence[NewCase]) -> Edit:
    """Return the edit that adds cases to a test file, in its own YAML style."""
    text, listed = test.text, root.elements("cases")
    in_line = ", ".join(to_one_line(each.data) for each in cases)
    if listed and (whole := root.get("cases")) and whole.flow:
        return Edit((listed[-1].end, listed[-1].end), f", {in_line}")
    if not listed and root.flow:
        return Edit((root.start + 1, root.start + 1), f" cases: [{in_line}],")
    last = listed[-1] if listed else root
    end = re.compile(r"[\r\n]|\Z").search(text, len(text[: last.end].rstrip()))
    assert end
    if listed:
        dash = text.rindex("-", 0, listed[0].start)
        added = "\n\n" + _block(cases, test.position(dash).column - 1)
    else:
        margin = " " * (test.position(root.start).column - 1)
        added = "\n" + textwrap.indent(f"cases:\n{_block(cases, 2)}", margin)
    return Edit((end.start(), end.start()), added.removesuffix("\n") if end[0] else added)


def _block(cases: Sequence[NewCase], margin: int) -> str:
    """Format cases as an indented YAML list, with blank lines between them."""

    def written(case: NewCase) -> str:
        """Format one case as an indented YAML list item, under its comment."""
        text = textwrap.dedent(to_yaml([case.data]))
        return textwrap.indent(f"# {case.comment}\n{text}" if case.comment else text, " " * margin)

    return "\n".join(map(written, cases))


def _line_break(text: str) -> str:
    """Return the line ending that a text uses: CRLF if it has any, or else LF."""
    return "\r\n" if "\r\n" in text else "\n"
