"""Finds misspelt keys in expectations on data that has no type, such as the state.

To expect that a misspelt key is absent always passes. A key counts as misspelt if it nearly spells
one that the run did produce, and neither the workflow nor the scenario ever mentions it.
"""

import re
from collections.abc import Iterator

from tangle_lang.base.source import KeyPath
from tangle_lang.base.values import Json, compact_json
from tangle_lang.base.wording import did_you_mean, near_miss, quote
from tangle_lang.expressions.conditions import comparisons_in, condition_from
from tangle_lang.expressions.evaluator import Evaluator
from tangle_lang.expressions.tree import Path, Segment
from tangle_lang.scenarios.running import RunOf
from tangle_lang.testing.expectations import evaluator_of
from tangle_lang.testing.mismatch import Mismatch


def misspelt_keys(scenario: Json, outermost: RunOf) -> Iterator[Mismatch]:
    """Yield a mismatch for each absent key in an expectation that looks like a typo."""
    paths = list(_paths_in(scenario.get("expect", {})))
    evaluator = evaluator_of(outermost.run) if paths else Evaluator({})
    for at, path in paths:
        key, others = absent_key(path, evaluator) or ("", {})
        # Keys such as `seen:1` and `seen:2` differ by as little as a typo does.
        meant = near_miss(key, others) if others and not re.search(r"\d", key) else None
        if meant and not _is_mentioned(key, scenario, outermost):
            message = f"nothing in the workflow or the case is named {quote(key)}"
            yield Mismatch(("expect", *at), message, help=did_you_mean(meant))


def absent_key(path: Path, evaluator: Evaluator) -> tuple[str, dict[str, Json]] | None:
    """Return the key at which a path misses, with the mapping that lacks it."""
    first = 0 if path.root in ("state", "trigger") else 1
    for count, segment in enumerate(path.segments[first:], first):
        owner = evaluator.read(Path(path.root, path.segments[:count]))
        if isinstance(owner, dict) and isinstance(segment, str) and segment not in owner:
            return segment, owner
    return None


def _paths_in(expect: Json) -> Iterator[tuple[KeyPath, Path]]:
    """Yield each path that passes if it reads nothing, with its place under `expect`."""
    for index, condition in enumerate(expect.get("that", ())):
        yield from (
            (("that", index), each.path) for each in comparisons_in(condition_from(condition))
        )
    for keys in _nulls_in(expect.get("state", {})):
        yield ("state", *keys), Path("state", keys)
    for step, wanted in expect.get("steps", {}).items():
        for keys in _nulls_in(wanted.get("output", {})):
            segments: tuple[Segment, ...] = (step, *keys)
            yield ("steps", step, "output", *keys), Path("steps", segments)


def _nulls_in(expected: Json) -> Iterator[KeyPath]:
    """Yield the path of every null within a value."""
    if expected is None:
        yield ()
    elif isinstance(expected, dict | list):
        for key, value in expected.items() if isinstance(expected, dict) else enumerate(expected):
            yield from ((key, *rest) for rest in _nulls_in(value))


def _is_mentioned(key: str, scenario: Json, outermost: RunOf) -> bool:
    """Tell whether a key occurs as a word in the workflow or the case's inputs."""
    given = {
        name: each
        for name, each in scenario.items()
        if name not in ("name", "expect", "then", "meanwhile")
    }
    text = outermost.workflow.source.text + compact_json(given)
    return bool(re.search(rf"(?<!\w){re.escape(key)}(?!\w)", text))
