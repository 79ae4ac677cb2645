"""Saves a run that `explore` has found as a test case."""

import json
import os
from itertools import count
from textwrap import indent
from typing import NamedTuple

from tangle_lang.base.source import Source
from tangle_lang.base.values import Json
from tangle_lang.diagnostics.findings import Diagnostic, Edit, apply_edits
from tangle_lang.syntax.loader import load
from tangle_lang.syntax.nodes import Mapping, Sequence


class Finding(NamedTuple):
    diagnostic: Diagnostic
    scenario: Json = None
    """The run that shows it, if one does."""
    case: Json = None
    """That run as a test case."""


class Explored(NamedTuple):
    findings: tuple[Finding, ...] = ()
    test_paths: tuple[str, ...] = ()
    """Where a case may be saved, the best place first. These files need not exist."""


def new_test_file(path: str, workflow: str, case: Json) -> str:
    from tangle_lang.syntax.dumping import to_yaml

    name = os.path.relpath(workflow, os.path.dirname(path)).replace(os.sep, "/")
    return to_yaml({"workflow": name, "cases": [case]})


def append_case(source: Source, case: Json) -> Edit | None:
    """Add a case to a test file, unless that might change what the case or the file means."""
    document = load(source)
    root = document.root
    if document.blanked or not isinstance(root, Mapping) or root.value.get("defaults"):
        return None
    before = [each.value for each in root.elements("cases")]
    taken = {name.value for each in root.elements("cases") if (name := each.text("name"))}
    names = (case["name"] + f" ({number})" * (number > 1) for number in count(1))
    case = {**case, "name": next(name for name in names if name not in taken)}
    edit = _insertion(source, root, case)
    after = load(Source(apply_edits(source.text, [edit]))).root.value
    return edit if after == {**root.value, "cases": [*before, case]} else None


def _insertion(source: Source, root: Mapping, case: Json) -> Edit:
    from tangle_lang.syntax.dumping import to_yaml

    cases = root.get("cases")
    if isinstance(cases, Sequence) and cases.flow:
        at = cases.items[-1].end if cases.items else cases.start + 1
        return Edit((at, at), ", " * bool(cases.items) + json.dumps(case, ensure_ascii=False))
    key, _, entry = to_yaml({"cases": [case]}).partition("\n")
    if isinstance(cases, Sequence):
        margin = " " * (source.position(cases.start).column - 1)
        text = indent("".join(line[2:] or line for line in entry.splitlines(True)), margin)
        last = cases.end - 1
    else:
        text, last = (entry, root.keys["cases"].end) if cases else (f"{key}\n{entry}", root.end - 1)
    at = source.line_at(last)[1]
    return Edit((at, at), ("\n" + text.removesuffix("\n")).replace("\n", source.newline))
