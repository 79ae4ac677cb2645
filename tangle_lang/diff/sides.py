"""The two sides of a comparison, each with its settings in a normal form.

In that form a step is known by which step it is, however a path names it. So neither a rename nor
`steps[0]` in place of `steps.draft` changes the meaning of a setting.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, reduce
from operator import getitem
from typing import NamedTuple

from tangle_lang.base.source import KeyPath
from tangle_lang.base.times import milliseconds
from tangle_lang.base.values import KIND_OF, Json, compact_json
from tangle_lang.diff.matching import Pairs, pair_branches, pair_steps, pair_values
from tangle_lang.expressions.conditions import Combination, Comparison, Condition, comparisons_in
from tangle_lang.expressions.tree import Call, Literal, Path, accessor, paths_in
from tangle_lang.graph.labels import action_summary
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.scenarios.realistic.ordinary import Samples
from tangle_lang.semantic import tree
from tangle_lang.semantic.effects import Effect, effects_within
from tangle_lang.semantic.graph import Graph
from tangle_lang.semantic.options import is_refusal
from tangle_lang.semantic.tree import Action, Program, Step

_SETS = {"connections", "allowDomains", "hosts", "prefixes", "approvers", "skills", "kinds"}
_OPEN_MAPS = {"input", "payload", "items", "env"}


class WrittenTests(NamedTuple):
    """What the test files of a workflow hold."""

    cases: Sequence[tuple[str, Json]] = ()
    """Each is a name and a scenario."""
    unreadable: Sequence[str] = ()
    """The files that have errors."""


class Version(NamedTuple):
    """One revision of a workflow, with the mapped workflows that it runs."""

    program: Program
    workflow: LoadedWorkflow | None
    """This is None for the empty revision that a new workflow is compared with."""
    children: Mapping[str, LoadedWorkflow] = {}
    """They are given by the platform's id."""
    tests: Callable[[], WrittenTests] = WrittenTests
    samples: Callable[[], Samples] = Samples

    def child(self, workflow_id: str) -> Program | None:
        """Return the program of the child workflow with this id, or None."""
        child = self.children.get(workflow_id)
        return child.program if child else None


class PathTarget(NamedTuple):
    """What a path starts at: a step, or an entry of a list in that step's output."""

    identity: tuple[int, ...]
    """This is the same on both sides."""
    name: str
    is_step_of_child: bool = False


NOWHERE = PathTarget((), "")
"""The target of a path that starts at something which does not exist."""


class Setting(NamedTuple):
    written: Json
    meaning: Hashable
    spelling: Hashable = None
    """This is like `meaning`, but has each step as the path names it."""
    targets: Mapping[str, PathTarget] = {}
    """What its paths read, by the start of the path."""


class Parts(NamedTuple):
    """A list in a step's output whose order comes from the workflow, such as `branches`."""

    field: str
    names: list[str]
    pairs: Pairs
    """The position of each entry in the new revision."""


class Side:
    """One revision, which knows where each of its steps stands in the new revision."""

    def __init__(self, version: Version, pairs: Pairs) -> None:
        self.version = version
        self.program = version.program
        self.pairs = pairs
        self.parts: dict[Step, Parts] = {}
        self.renamed_options: dict[Step, dict[str, str]] = {}
        self._effects: dict[Step, tuple[Effect, ...]] = {}

    @cached_property
    def graph(self) -> Graph:
        """Return the dependency graph of this version's steps."""
        return Graph(self.program.steps)

    def effects(self, step: Step) -> tuple[Effect, ...]:
        """Return the effects of a step, of its branches and of its fallbacks."""
        if step not in self._effects and (workflow := self.version.workflow):
            self._effects[step] = effects_within(step.action, workflow.environment)
        return self._effects.get(step, ())

    def identity(self, step: Step) -> int:
        """Return a step's new position, or a negative number of its own if it is gone."""
        return self.pairs.get(step.index, -1 - step.index)

    def normal_path(self, path: Path) -> Path:
        """Return a path with its step, and any branch, named by a number that both sides share."""
        segments = list(path.segments)
        places, target = self._resolve(path)
        for place, number in zip(places, target.identity if target else (), strict=False):
            segments[place] = f"#{number}"
        return Path(path.root, tuple(segments))

    def normal_condition(self, condition: Condition) -> Condition:
        """Return a condition with normal paths, and with the options under their new names."""
        if isinstance(condition, Combination):
            parts = tuple(map(self.normal_condition, condition.conditions))
            return Combination(condition.combinator, parts)
        path, op, value = condition
        step = self.program.step_read_by(path)
        if step and path.segments[-1] == "choice" and (names := self.renamed_options.get(step)):
            is_list = isinstance(value, list)
            value = (
                [names.get(str(v), v) for v in value] if is_list else names.get(str(value), value)
            )
        return Comparison(self.normal_path(path), op, value)

    def condition(self, condition: Condition) -> Setting:
        """Return a condition as a setting, for comparison with the other side's."""
        meaning, spelling = (_frozen_condition(condition, f) for f in (self.normal_path, _as_is))
        paths = (comparison.path for comparison in comparisons_in(condition))
        return Setting(str(condition), meaning, spelling, self._targets(paths))

    def template(self, action: Action, *keys: str | int) -> Setting:
        """Return a string of an action's config, which may hold expressions."""
        config: Json = action.config
        return self._value(keys, reduce(getitem, keys, config), dict(action.templates).get(keys))

    def settings(self, action: Action) -> dict[str, Setting]:
        """Return an action's settings by path, with its fallback's and without its children's."""
        found = self._config(action)
        if action.condition:
            found["if"] = self.condition(action.condition)
        if retry := action.retry:
            written = f"{retry.max_attempts} tries, {retry.backoff} delay of {retry.delay_ms} ms"
            found["retry"] = Setting(written, retry)
        if fallback := action.fallback:
            found["onError"] = Setting(f"do {action_summary(fallback)}", fallback.kind)
            found |= {f"onError.do.{key}": each for key, each in self._config(fallback).items()}
        else:
            found["onError"] = Setting(action.on_error, action.on_error)
        return found

    def _config(self, action: Action) -> dict[str, Setting]:
        """Return the settings in an action's config, by path."""
        templates = dict(action.templates)
        leaves = {at: self._value(at, v, templates.get(at)) for at, v in _leaves(action.config, ())}
        if isinstance(action, tree.Listener) and action.match:
            size = len(action.match_at)
            parts = {at: leaves.pop(at) for at in list(leaves) if at[:size] == action.match_at}
            leaves[action.match_at] = _joined(str(action.match), parts)
        return {"".join(map(accessor, at)).removeprefix("."): s for at, s in leaves.items() if at}

    def _value(
        self, at: KeyPath, value: Json, parts: Iterable[str | Path | Call] | None
    ) -> Setting:
        """Return one value of a config as a setting."""
        if parts:
            paths = [path for part in parts if not isinstance(part, str) for path in _reads(part)]
            meaning, spelling = (
                tuple(_frozen_part(part, f) for part in parts) for f in (self.normal_path, _as_is)
            )
            return Setting(value, meaning, spelling, self._targets(paths))
        if at == ("timeout",) and (duration := milliseconds(value)):
            return Setting(value, duration)
        if isinstance(value, list) and at[-1] in _SETS and at[0] not in _OPEN_MAPS:
            return Setting(value, frozenset(map(_frozen, value)))
        return Setting(value, _frozen(value))

    def _targets(self, paths: Iterable[Path]) -> dict[str, PathTarget]:
        """Map the step-naming prefix of each path to the step that it refers to."""
        resolved = ((path, *self._resolve(path)) for path in paths)
        return {path.prefix(places[-1] + 1): target for path, places, target in resolved if target}

    def _resolve(self, path: Path) -> tuple[tuple[int, ...], PathTarget | None]:
        """Return what a path starts at, and the positions of the segments that name it."""
        if path.root not in ("steps", "history") or path.segments[:1] in ((), (None,)):
            return (), None
        if not (step := self.program.step_read_by(path)):
            return (0,), NOWHERE
        start = 2 if path.root == "history" else 1  # In `history`, the visit follows the step.
        field, index, *_ = *path.segments[start:], None, None
        parts = self.parts.get(step)
        if not (parts and field == parts.field and isinstance(index, int)):
            return (0,), PathTarget((self.identity(step),), step.id)
        if index >= len(parts.names):
            return (0, start + 1), NOWHERE
        identity = self.identity(step), parts.pairs.get(index, -1 - index)
        name = f"{step.id}: {parts.names[index]}"
        return (0, start + 1), PathTarget(identity, name, is_step_of_child=field == "steps")


class Sides:
    """The old and the new revision, with their steps paired."""

    def __init__(self, old: Version, new: Version) -> None:
        before, after = old.program.steps, new.program.steps
        self.old = Side(old, pair_steps(before, after))
        self.new = Side(new, _unmoved(len(after)))
        self.successor = {before[a]: after[b] for a, b in self.old.pairs.items()}
        self.origin = {now: was for was, now in self.successor.items()}
        for was, now in self.successor.items():
            if found := self._paired_parts(was.action, now.action):
                field, old_names, new_names, pairs = found
                self.old.parts[was] = Parts(field, old_names, pairs)
                self.new.parts[now] = Parts(field, new_names, _unmoved(len(new_names)))
            self.old.renamed_options[was] = _renamed_options(was.action, now.action)

    def _paired_parts(
        self, old: Action, new: Action
    ) -> tuple[str, list[str], list[str], Pairs] | None:
        """Pair the branches, items, models or child's steps of two actions, if they have such."""
        match old, new:
            case tree.Parallel(), tree.Parallel():
                before, after = ([action_summary(b) for b in a.children] for a in (old, new))
                return "branches", before, after, pair_branches(old.children, new.children)
            case tree.WorkflowRun(), tree.WorkflowRun():
                was = self.old.version.child(old.config["workflow"])
                now = self.new.version.child(new.config["workflow"])
                if was and now:
                    before, after = ([step.id for step in child.steps] for child in (was, now))
                    return "steps", before, after, pair_steps(was.steps, now.steps)
            case tree.Foreach(), tree.Foreach():
                return _paired_values("items", old.config["items"], new.config["items"])
            case tree.AgentRun(), tree.AgentRun() if old.fanout_models and new.fanout_models:
                return _paired_values("models", old.fanout_models, new.fanout_models)
        return None


def _paired_values(
    key: str, old: Json, new: Json
) -> tuple[str, list[str], list[str], Pairs] | None:
    """Pair the entries of two lists that are written out, or return None."""
    if not (isinstance(old, list) and isinstance(new, list)):
        return None
    before, after = (list(map(compact_json, each)) for each in (old, new))
    return key, before, after, pair_values(before, after)


def _renamed_options(old: Action, new: Action) -> dict[str, str]:
    """Map each option that gave its place to a new one, unless only one of them is a refusal."""
    before, after = old.options, new.options
    return {
        was: now
        for was, now in zip(before, after, strict=False)
        if was not in after and now not in before and is_refusal(was) == is_refusal(now)
    }


def _unmoved(count: int) -> Pairs:
    """Map each index below a count to itself."""
    return {at: at for at in range(count)}


def _frozen(value: Json) -> Hashable:
    """Return a key that is equal for the same JSON: `1` is `1.0`, but not `true`."""
    if isinstance(value, dict):
        return frozenset((key, _frozen(inner)) for key, inner in value.items())
    if isinstance(value, list):
        return "array", tuple(map(_frozen, value))
    return KIND_OF[type(value)], value


def _as_is(path: Path) -> Path:
    """Return the path unchanged."""
    return path


def _reads(expression: Path | Call) -> list[Path]:
    """List the paths that an expression reads, including the steps that it picks."""
    return [*paths_in(expression), *_picked_steps(expression)]


def _picked_steps(expression: Path | Call) -> list[Path]:
    """List the paths that a call of `pick` reads: `pick(steps, "gate")` reads `steps.gate`."""
    if isinstance(expression, Path) or expression.name != "pick":
        return []
    whole, *keys = expression.arguments
    if not isinstance(whole, Path) or whole.segments:
        return []
    return [Path(whole.root, (str(key.value),)) for key in keys if isinstance(key, Literal)]


def _frozen_part(part: str | Path | Call | Literal, spell: Callable[[Path], Path]) -> Hashable:
    """Return a hashable form of a part of a template, with its paths put through `spell`."""
    if isinstance(part, Call):
        inner = (*part.arguments, *_picked_steps(part))
        return part.name, tuple(_frozen_part(each, spell) for each in inner)
    if isinstance(part, Path):
        return spell(part)
    return part if isinstance(part, str) else _frozen(part.value)


def _frozen_condition(condition: Condition, spell: Callable[[Path], Path]) -> Hashable:
    """Return a hashable form of a condition, with its paths put through `spell`.

    The order of the parts of a combination does not count, nor that of the values of `in`.
    """
    if isinstance(condition, Combination):
        parts = frozenset(_frozen_condition(part, spell) for part in condition.conditions)
        return condition.combinator, parts
    path, op, value = condition
    return spell(path), op, frozenset(map(_frozen, value)) if op == "in" else _frozen(value)


def _joined(written: str, parts: Mapping[KeyPath, Setting]) -> Setting:
    """Merge several settings into one."""
    meaning = frozenset((at, each.meaning) for at, each in parts.items())
    spelling = frozenset((at, each.spelling or each.meaning) for at, each in parts.items())
    targets = {path: target for each in parts.values() for path, target in each.targets.items()}
    return Setting(written, meaning, spelling, targets)


def _leaves(value: Json, at: KeyPath) -> Iterator[tuple[KeyPath, Json]]:
    """Yield each leaf of a value with its path.

    A list of plain values counts as one leaf, so that an insertion is one change.
    """
    if isinstance(value, dict) and value:
        for key, inner in value.items():
            yield from _leaves(inner, (*at, key))
    elif isinstance(value, list) and not all(map(_is_plain, value)):
        for index, inner in enumerate(value):
            yield from _leaves(inner, (*at, index))
    else:
        yield at, value


def _is_plain(value: Json) -> bool:
    """Tell whether a value is a scalar with no `${` expression."""
    return not isinstance(value, dict | list) and "${" not in str(value)
