"""A mutant is a workflow with one small change, which a good test suite notices."""

import json
import re
from collections.abc import Mapping
from copy import copy
from typing import Final, Literal, NamedTuple

from tangle_lang.base.errors import FileError
from tangle_lang.base.source import KeyPath, Source, Span
from tangle_lang.base.values import Json
from tangle_lang.expressions.conditions import Condition
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.semantic.tree import Action, Need

Kind = Literal[
    "guard", "join", "edge", "operand", "target", "value", "swap",
    "timeout", "filter", "onError", "operator", "constant",
]  # fmt: skip
Stage = Literal["trigger", "graph", "guard", "if", "call", "code", "failure"]
"""What a run must come to for a change to matter: a delivery, any start, the judging of an edge's
guard or of an action's `if`, the action's call, its script really running, or its failure."""

REMOVED: Final = object()

_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
"""YAML wants these escaped, but would not join the escaped halves of an emoji."""


class MutationSite(NamedTuple):
    """Where a change takes effect."""

    stage: Stage
    action: Action | None = None
    need: Need | None = None
    script_line: int | None = None
    """The line of the statement that holds the change, counted within the script."""


class Mutant(NamedTuple):
    kind: Kind
    change: str
    span: Span
    edits: Mapping[KeyPath, Json]
    """The new value at each place of the workflow, or `REMOVED`."""
    site: MutationSite
    wanted: str
    """The case that would show the change, as a phrase to follow "add a case"."""
    conditions: tuple[Condition, Condition] | None = None
    """The old and the new one, if the change is to a condition."""
    hint: Condition | None = None
    """What probably holds in a run that shows the change. It only ranks cases."""


class MutantBuilder:
    """Compiles the mutants of one workflow.

    It edits data and not text, so that style and anchors do not matter. That drops the ignore
    comments, so a rule that the workflow itself breaks does not refuse a mutant.
    """

    def __init__(self, workflow: LoadedWorkflow, written: Json) -> None:
        self._workflow = workflow
        self._written = written
        unchanged = self._load(written)
        if unchanged.program != workflow.program:  # Every mutant would then differ in two ways.
            raise FileError(f"{workflow.source.name} cannot be mutated, as JSON cannot spell it")
        self._tolerated = _error_codes(unchanged)

    def build(self, mutant: Mutant) -> LoadedWorkflow | None:
        """Return the changed workflow, or None if `validate` refuses it."""
        data = self._written
        for path, value in mutant.edits.items():
            data = _edited(data, path, value)
        loaded = self._load(data)
        if not loaded.program or _error_codes(loaded) - self._tolerated:
            return None
        loaded.errors = []
        return loaded

    def _load(self, data: Json) -> LoadedWorkflow:
        """Serialise mutated data, and load it as a workflow."""
        written = _UNPRINTABLE.sub(_escaped, json.dumps(data, indent=0, ensure_ascii=False))
        text = f"---\n{written}"  # Bare JSON could be taken for an IR.
        source = Source(text, self._workflow.source.name)
        return LoadedWorkflow(source, self._workflow.environment, errors_only=True)


def _escaped(character: re.Match[str]) -> str:
    """Return the Unicode escape sequence for a matched character."""
    return f"\\u{ord(character[0]):04x}"


def _error_codes(workflow: LoadedWorkflow) -> set[str]:
    """Return the codes of a workflow's compile errors."""
    return {each.code for each in workflow.compilation.errors} if workflow.compilation else set()


def _edited(data: Json, path: KeyPath, value: Json) -> Json:
    """Copy data with another value at one place, and share all the rest."""
    data, key = copy(data), path[0]
    if path[1:]:
        data[key] = _edited(data[key], path[1:], value)
    elif value is REMOVED:
        del data[key]
    else:
        data[key] = value
    return data
