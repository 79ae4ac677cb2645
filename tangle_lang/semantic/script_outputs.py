"""What a workflow's scripts tell of their steps' outputs and of the state.

Tree-sitter is loaded only when there is a script to read.
"""

import json
from collections.abc import Callable
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from tangle_lang.base.source import KeyPath, Span
from tangle_lang.base.types import ANY, OPEN_OBJECT, STRING, Type, record, union
from tangle_lang.expressions.tree import Call, Path
from tangle_lang.semantic.tree import Action, Program, ScriptRun

if TYPE_CHECKING:
    from tangle_lang.scripts.records import Script, StateKey, TypedScript

_LOGS = record({"logs": STRING.documented("What the script printed, as the platform keeps it.")})


def script_of(action: Action) -> "Script | None":
    """Analyze the source of a `script.run`. For the editor, it may be `Unknown` and lack one."""
    config = action.config_of(ScriptRun)
    if not config or not (config["source"] or isinstance(action, ScriptRun)):
        return None
    from tangle_lang.scripts.analysis import analyze_script

    return analyze_script(config["source"])


def with_input(action: ScriptRun, type_of: Callable[[Path | Call], Type]) -> "TypedScript | None":
    """Analyze a script with the types of the expressions in its `input`."""
    passed = tuple(
        (at[1:], _shared(type_of(parts[0])))
        for at, parts in action.templates
        if at[0] == "input" and len(parts) == 1 and not isinstance(parts[0], str)
    )
    return _typed(action.config["source"], passed)


def _shared(found: Type) -> Type:
    """Return one shared type for all bare scalars of a kind, so that `_typed` can cache."""
    is_bare = not found.values and not found.origin and found.kinds.isdisjoint(("object", "array"))
    return _of_kinds(found.kinds) if is_bare else found


_of_kinds = cache(Type)


@lru_cache(maxsize=64)
def _typed(source: str, passed: tuple[tuple[KeyPath, Type], ...]) -> "TypedScript | None":
    """Analyze a script, given the type of each expression in its `input`."""
    from tangle_lang.scripts import analysis
    from tangle_lang.scripts.records import Arrived

    def arriving(keys: KeyPath) -> Type:
        """Return the type of the part of `input` at some keys."""
        below = [(at, was) for at, was in passed if at[: len(keys)] == keys]
        if below and below[0][0] == keys:
            return Arrived(*below[0])
        names = {name for at, _ in below if isinstance(name := at[len(keys)], str)}
        # It is open, since the checks of `input` find the keys that it lacks.
        return record({name: arriving((*keys, name)) for name in names}, "open") if names else ANY

    return analysis.with_input(source, arriving(()))


def output_type(action: ScriptRun, typed: "TypedScript | None" = None) -> Type:
    """Return the likely type of a script step's output, with its sure type attached."""
    script = typed or script_of(action)
    input_json = json.dumps(action.config.get("input"))
    return _output(script.returns if script else None, action.config["source"], input_json)


@lru_cache(maxsize=64)  # An equal step gets the same type, and so hits the caches of its paths.
def _output(returns: Type | None, source: str, input_json: str) -> Type:
    """Build a step's output from what its script returns, or from None if that was not read."""
    returned = returns or ANY
    # The platform keeps `logs` "on the step", which may mean that an expression can read it.
    has_room = returned is not ANY and returned.kinds & {"object", "null"}
    likely = union([returned, _LOGS]) if has_room else returned
    # `ANY` itself is sure, so it takes a copy to carry a narrower sure type.
    likely = ANY.documented("") if returns and likely is ANY else likely
    return likely.with_sure(
        lambda: _sure_output(source, input_json),
        "the script's code and annotations",
    )


@lru_cache(maxsize=256)
def _sure_output(source: str, input_json: str) -> Type:
    """Return the type that holds every output of a script, with or without `logs`."""
    from tangle_lang.scripts.sure.result import sure_result

    returned = sure_result(source, json.loads(input_json))
    if "object" not in returned.kinds or returned.field("logs"):
        return returned
    return union(
        [returned, record({**returned.fields, **_LOGS.fields}, required=returned.required)]
    )


def field_spans(action: Action, *path: str | int | None) -> list[Span]:
    """Find where a field of a script's output is written, as spans of the value of `source`."""
    script = script_of(action)
    return script.field_spans(*path) if script else []


def state_keys(program: Program) -> "list[tuple[Action, StateKey]]":
    """List the keys that the workflow's scripts set, each with the step that sets it."""
    scripts = ((action, script_of(action)) for action in program.actions)
    return [(action, key) for action, script in scripts if script for key in script.state_keys]


def state_type(program: Program) -> Type:
    """Return the type of the `state` root, from the keys that scripts set.

    It is never complete: an earlier revision may have stored other keys and values.
    """
    keys = [key for _, key in state_keys(program)]
    stored: dict[str, list[Type]] = {}
    for key in keys:
        if not key.is_prefix:
            stored.setdefault(key.name, []).append(key.type)
    fields = {name: ANY.documented(_state_doc(union(types))) for name, types in stored.items()}
    if not fields:
        return OPEN_OBJECT
    return record(fields, "open" if any(key.is_prefix for key in keys) else "partial")


def _state_doc(stored: Type) -> str:
    """Return the hover text for a key of the state."""
    return f"A script of this workflow stores `{stored}` under this key."
