"""Picks out the part of a call's input that a reader looks at first."""

from functools import cache

from tangle_lang.base.values import Json
from tangle_lang.runtime.results import Call
from tangle_lang.schema.language import STEP
from tangle_lang.semantic.tree import AgentRun, ScriptRun

_BULKY = {ScriptRun.kind: ("source",), AgentRun.kind: ("profile", "topology")}
"""The workflow shows these keys better."""


def essential_input(call: Call) -> dict[str, Json]:
    """Return a call's input without its bulky keys, and without those that have their default."""
    defaults, bulky = _defaults(call.kind), _BULKY.get(call.kind, ())
    given = call.input.items()
    return {k: v for k, v in given if k not in bulky and defaults.get(k, defaults) != v}


@cache
def _defaults(kind: str) -> dict[str, Json]:
    """Return the default value of each config key for a kind of action."""
    fields = STEP.fields[kind].shape.fields.values()
    return {field.key: field.default for field in fields if field.default is not None}
