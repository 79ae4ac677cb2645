"""A revision's settings in a form that two revisions can be compared in.

Each has what was written, for showing, and what it means. In the meaning a step is known by which
step it is, however a path names it, so a rename or `steps[0]` for `steps.draft` changes nothing.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import NamedTuple

from tangle_lang.base.source import KeyPath
from tangle_lang.base.times import milliseconds
from tangle_lang.base.values import KIND_OF, Json
from tangle_lang.expressions.conditions import Comparison, Condition, comparisons_in
from tangle_lang.expressions.tree import Call, Literal, Path, accessor, paths_in
from tangle_lang.graph.labels import action_summary
from tangle_lang.ir.program import Action, Program

Target = tuple[int, ...]
"""A step, or a branch of one, the same in both revisions."""

_SETS = {"connections", "allowDomains", "hosts", "prefixes", "approvers", "skills", "kinds"}
_OPEN_MAPS = {"input", "payload", "items", "env"}


class Reference(NamedTuple):
    target: Target
    name: str
    """What a reader would call the target."""


NOWHERE = Reference((), "")
"""For a path that starts at a step or a branch which does not exist."""


class Setting(NamedTuple):
    written: Json
    meant: Hashable
    spelt: Hashable = None
    """Like `meant`, but with each step as the path names it."""
    references: Mapping[str, Reference] = {}
    """By the start of the path that names them."""


class Revision:
    def __init__(
        self, program: Program, steps: Mapping[int, int], branches: Mapping[int, Mapping[int, int]]
    ) -> None:
        """`steps` and `branches` give the new position of each that has one."""
        self.program = program
        self._steps, self._branches = steps, branches
        self.index_of = {step.id: at for at, step in enumerate(program.steps)}

    def identity(self, index: int) -> int:
        """A step's new position, or a negative number of its own if it is gone."""
        return self._steps.get(index, -1 - index)

    def condition(self, condition: Condition) -> Setting:
        paths = (comparison.path for comparison in comparisons_in(condition))
        meant, spelt = (self._test(condition, resolve) for resolve in (True, False))
        return Setting(str(condition), meant, spelt, self._references(paths))

    def settings(self, action: Action) -> dict[str, Setting]:
        """By their paths in the action. Its fallback is among them, and its children are not."""
        found = dict(self._config(action))
        if action.condition:
            found["if"] = self.condition(action.condition)
        if retry := action.retry:
            written = f"{retry.max_attempts} tries, {retry.backoff} delay of {retry.delay_ms} ms"
            found["retry"] = Setting(written, retry)
        if isinstance(fallback := action.on_error, Action):
            found["onError"] = Setting(f"do {action_summary(fallback)}", fallback.kind)
            found |= {f"onError.do.{key}": each for key, each in self._config(fallback)}
        else:
            found["onError"] = Setting(fallback, fallback)
        return found

    def _config(self, action: Action) -> Iterator[tuple[str, Setting]]:
        templates = dict(action.templates)
        for at, value in _leaves(action.config, ()):
            key = "".join(map(accessor, at)).removeprefix(".")
            if parts := templates.get(at):
                paths = (p for part in parts if not isinstance(part, str) for p in paths_in(part))
                meant, spelt = (tuple(self._part(p, r) for p in parts) for r in (True, False))
                yield key, Setting(value, meant, spelt, self._references(paths))
            elif at == ("timeout",) and (duration := milliseconds(value)):
                yield key, Setting(value, duration)
            elif _is_set(at, value):
                yield key, Setting(value, frozenset(map(frozen, value)))
            elif at:
                yield key, Setting(value, frozen(value))

    def _test(self, condition: Condition, resolve: bool) -> Hashable:
        if isinstance(condition, Comparison):
            is_set = condition.op == "in" and isinstance(condition.value, list)
            value = frozenset(map(frozen, condition.value)) if is_set else frozen(condition.value)
            return self._part(condition.path, resolve), condition.op, value
        parts = frozenset(self._test(part, resolve) for part in condition.conditions)
        return condition.combinator, parts

    def _part(self, part: str | Path | Call | Literal, resolve: bool) -> Hashable:
        if isinstance(part, Call):
            return part.name, tuple(self._part(each, resolve) for each in part.arguments)
        if isinstance(part, Path):
            size, found = self._resolve(part) if resolve else (0, None)
            rest = part.segments if found is NOWHERE else part.segments[size:]
            return part.root, found and found.target, rest
        return part if isinstance(part, str) else frozen(part.value)

    def _references(self, paths: Iterable[Path]) -> dict[str, Reference]:
        resolved = ((path, *self._resolve(path)) for path in paths)
        return {path.prefix(size): found for path, size, found in resolved if found}

    def _resolve(self, path: Path) -> tuple[int, Reference | None]:
        """What a path starts at, and how many segments it takes to say so."""
        name = path.segments[0] if path.root in ("steps", "history") and path.segments else None
        index = self.index_of.get(name) if isinstance(name, str) else name
        if index is None or index >= len(self.program.steps):
            return (0, None) if name is None else (1, NOWHERE)
        step, rest = self.program.steps[index], path.segments[1:3]
        if len(rest) == 2 and rest[0] == "branches" and isinstance(branch := rest[1], int):
            children = step.action.children
            if branch >= len(children):
                return 3, NOWHERE
            identity = self._branches.get(index, {}).get(branch, -1 - branch)
            label = f"{step.id}: {action_summary(children[branch])}"
            return 3, Reference((self.identity(index), identity), label)
        return 1, Reference((self.identity(index),), step.id)


def frozen(value: Json) -> Hashable:
    """Equal exactly when the values are the same JSON: `1` is `1.0`, but not `true`."""
    if isinstance(value, dict):
        return frozenset((key, frozen(inner)) for key, inner in value.items())
    if isinstance(value, list):
        return "array", tuple(map(frozen, value))
    return KIND_OF[type(value)], value


def _is_set(at: KeyPath, value: Json) -> bool:
    return isinstance(value, list) and at[-1] in _SETS and at[0] not in _OPEN_MAPS


def _leaves(value: Json, at: KeyPath) -> Iterator[tuple[KeyPath, Json]]:
    """A list of plain values counts as one leaf, so that an insertion is one change."""
    if isinstance(value, dict) and value:
        for key, inner in value.items():
            yield from _leaves(inner, (*at, key))
    elif isinstance(value, list) and any(
        isinstance(v, dict | list) or "${" in str(v) for v in value
    ):
        for index, inner in enumerate(value):
            yield from _leaves(inner, (*at, index))
    else:
        yield at, value
