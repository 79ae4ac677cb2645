"""Saves a run that `explore` has found as a test case."""

import json
import os
from itertools import count
from textwrap import dedent, indent
from typing import NamedTuple

from tangle_lang.base.paths import portable
from tangle_lang.base.source import Source, Span
from tangle_lang.base.values import Json, same
from tangle_lang.diagnostics.findings import Diagnostic, Edit, apply_edits
from tangle_lang.syntax.loader import load
from tangle_lang.syntax.nodes import Mapping, Node, Sequence


class Draft(NamedTuple):
    """A case for one test file, which need not exist yet."""

    path: str
    defaults: Json
    """The file's `defaults`, which the case is written to cancel where they would change it."""
    case: Json


class ExploredFinding(NamedTuple):
    """A finding of `explore`, with what an editor needs to replay it or save it as a test."""

    diagnostic: Diagnostic
    scenario: Json = None
    """The run that shows it, if one does."""
    drafts: tuple[Draft, ...] = ()
    """That run as a case, for each file that may take it, the best first."""


def new_test_file(draft: Draft, workflow: str) -> str:
    """Return the YAML of a new test file that holds one drafted case."""
    from tangle_lang.syntax.dumping import to_yaml

    name = portable(workflow, os.path.dirname(draft.path))
    return to_yaml({"workflow": name, "cases": [draft.case]})


def defaults_of(root: Node) -> Json:
    """Return a test file's `defaults`, or an empty mapping."""
    defaults = root.get("defaults")
    return (defaults and defaults.value) or {}


def saved_case(source: Source, draft: Draft) -> Span | None:
    """Find the `expect`, or else the start, of a case that already plays a draft's run."""
    root = load(source).root
    for case in root.elements("cases") if defaults_of(root) == draft.defaults else ():
        if isinstance(case, Mapping) and same(_run_of(case.value), _run_of(draft.case)):
            return case.keys["expect"].span if "expect" in case.keys else (case.start, case.start)
    return None


def _run_of(case: Json) -> Json:
    """Return a test case's scenario: all but its name, expectations and `pinned`."""
    return {key: value for key, value in case.items() if key not in ("name", "expect", "pinned")}


def append_case(source: Source, draft: Draft) -> Edit | None:
    """Add a case to a test file, unless that might change what the case or the file means."""
    document = load(source)
    root = document.root
    if document.blanked or not isinstance(root, Mapping) or defaults_of(root) != draft.defaults:
        return None
    entries = [*root.elements("cases"), *root.elements("properties")]
    taken = {name.value for each in entries if (name := each.text("name"))}
    names = (draft.case["name"] + f" ({number})" * (number > 1) for number in count(1))
    case = {**draft.case, "name": next(name for name in names if name not in taken)}
    edit = _insertion(source, root, case)
    wanted = {**root.value, "cases": [*(each.value for each in root.elements("cases")), case]}
    return edit if load(Source(apply_edits(source.text, [edit]))).root.value == wanted else None


def _insertion(source: Source, root: Mapping, case: Json) -> Edit:
    """Return the edit that appends a case to a test file."""
    from tangle_lang.syntax.dumping import to_yaml

    cases = root.get("cases")
    if isinstance(cases, Sequence) and cases.flow:
        at = cases.items[-1].end if cases.items else cases.start + 1
        return Edit((at, at), ", " * bool(cases.items) + json.dumps(case, ensure_ascii=False))
    key, _, entry = to_yaml({"cases": [case]}).partition("\n")
    if isinstance(cases, Sequence):
        margin = " " * (source.position(cases.start).column - 1)
        text, last = indent(dedent(entry), margin), cases.end - 1
    elif cases:  # the key has no value yet
        text, last = entry, root.keys["cases"].end
    else:
        text, last = f"{key}\n{entry}", root.end - 1
    at = source.line_at(last)[1]
    return Edit((at, at), f"\n{text}".removesuffix("\n").replace("\n", source.newline))
