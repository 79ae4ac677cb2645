"""What a run did to the world, as one value that pins, mutants, `diff` and `eval` compare.

    old, new = (outcome_of(runner.run_with_children(case, now)) for runner in runners)
    for difference in differences(old, new):
        print(difference.kind, difference.path, difference.old, difference.new)

Reads are no part of an outcome. Steps' ids only label it, so a rename makes no difference.
"""

from collections.abc import Iterator, Mapping, Sequence
from os.path import commonprefix
from typing import Literal, NamedTuple

from tangle_lang.base.times import duration_text, milliseconds
from tangle_lang.base.values import Json, same
from tangle_lang.base.wording import quote
from tangle_lang.catalog.conduct import Kind
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.runtime.acts import Act, ActKind, acts_of, paired
from tangle_lang.runtime.results import Run, RunStatus, brief

DifferenceKind = Literal[ActKind, "state", "time", "ending", "read", "setting"]
"""Only pins have the last two. No two outcomes differ in them."""

_LONGEST_TEXT = 60
_CONTEXT = 20


class Outcome(NamedTuple):
    """A run's writes, questions, waits and agents' requests, with how and when it ended."""

    status: RunStatus
    error: str | None = None
    """The code of the failure. Its message is left out, as it names steps."""
    elapsed: int = 0
    acts: tuple[Act, ...] = ()
    """They are in the order of their times, and include those of the run's children."""
    state: Mapping[str, Json] = {}
    """The final state. A child's keys are written `wf_child/key`."""

    @property
    def writes(self) -> tuple[Act, ...]:
        """Return the acts of the kind `write`."""
        return tuple(each for each in self.acts if each.kind == "write")

    @property
    def ending(self) -> str:
        """Return the run's status, with its error in parentheses if it has one."""
        return f"{self.status} ({self.error})" if self.error else self.status

    def to_json(self) -> dict[str, Json]:
        return {
            "status": self.status,
            "error": self.error,
            "elapsedMs": self.elapsed,
            "acts": [each.to_json() for each in self.acts],
            "state": dict(self.state),
        }

    @staticmethod
    def from_json(data: Json) -> "Outcome":
        acts = tuple(map(Act.from_json, data["acts"]))
        return Outcome(data["status"], data["error"], data["elapsedMs"], acts, data["state"])


class _Absent:
    def __repr__(self) -> str:
        return "ABSENT"

    def __reduce__(self) -> str:
        return "ABSENT"


ABSENT: Json = _Absent()
"""Stands for the side of a difference that has no such act, field or key."""


class Difference(NamedTuple):
    """One value that two outcomes disagree on."""

    kind: DifferenceKind
    path: str
    """Such as `merge.input.repo`, `state.seen` or `ending`. A whole act has only its step."""
    old: Json
    new: Json
    act: Act | None = None
    """The act that it is about: the new one, unless only the old outcome has it."""
    field: tuple[str | int, ...] = ()
    """Its place in the act's request. It is empty if the whole act was added or removed."""

    @property
    def effect(self) -> Kind | None:
        """Return the effect of the act that differs, or None if no act does."""
        return self.act.effect if self.act else None

    def to_json(self) -> dict[str, Json]:
        """Write it as JSON, without the `old` or `new` that is absent."""
        sides = {"old": self.old, "new": self.new}
        present = {side: value for side, value in sides.items() if value is not ABSENT}
        return {"kind": self.kind, "path": self.path, **present}

    def __str__(self) -> str:
        if self.act and not self.field and self.kind != "time":
            return f"`{self.path}` {'now' if self.old is ABSENT else 'no longer'} {self.act.text}"
        old, new = map(_shown, _where_they_part(self.old, self.new))
        return f"`{self.path}`: {old} → {new}"


def outcome_of(runs: Sequence[tuple[LoadedWorkflow, Run]]) -> Outcome:
    """Sum up a run and then its children's runs, as `Runner.run_with_children` lists them."""
    root = runs[0][1]
    state = dict(root.state)
    for child in list(root.walk())[1:]:
        state |= {f"{child.workflow_id}/{key}": value for key, value in child.state.items()}
    error = root.error.code if root.error else None
    return Outcome(root.status, error, root.elapsed, tuple(acts_of(runs)), state)


def differences(old: Outcome, new: Outcome) -> list[Difference]:
    """List what differs between two outcomes. Acts of the same instant may come in any order."""
    found = []
    if old.ending != new.ending:
        found.append(Difference("ending", "ending", old.ending, new.ending))
    pairs = paired(old.acts, new.acts)
    for before, after in pairs:
        found += _act_differences(before, after)
    found += field_differences("state", "state", dict(old.state), dict(new.state))
    return found + list(_time_differences(pairs, old.elapsed, new.elapsed))


def field_differences(
    kind: DifferenceKind, name: str, old: Json, new: Json, act: Act | None = None
) -> Iterator[Difference]:
    """Yield the innermost places at which two values differ, with paths that start at `name`."""
    for field, was, now in _changes(old, new):
        yield Difference(kind, _path(name, field), was, now, act, field)


def _act_differences(old: Act | None, new: Act | None) -> Iterator[Difference]:
    """Yield the differences between two acts, either of which may be absent."""
    if old and new:
        if not same(old.request, new.request):
            yield from field_differences(new.kind, new.step, old.meaning, new.meaning, new)
    elif old:
        yield Difference(old.kind, old.step, old.request, ABSENT, old)
    elif new:
        yield Difference(new.kind, new.step, ABSENT, new.request, new)


def _time_differences(
    pairs: Sequence[tuple[Act | None, Act | None]], old_elapsed: int, new_elapsed: int
) -> Iterator[Difference]:
    """Yield each shift in time once, at the first act that it moves."""
    shifts = {0}
    for old, new in pairs:
        if old and new and new.at - old.at not in shifts:
            shifts.add(new.at - old.at)
            times = duration_text(old.at), duration_text(new.at)
            yield Difference("time", f"{new.step}.at", *times, new)
    if old_elapsed != new_elapsed:
        yield Difference("time", "elapsed", duration_text(old_elapsed), duration_text(new_elapsed))


def milliseconds_in(time: str) -> int:
    """Read a side of a `time` difference, such as `1h 30m`."""
    return sum(milliseconds(part) or 0 for part in time.split())


def _changes(
    old: Json, new: Json, at: tuple[str | int, ...] = ()
) -> Iterator[tuple[tuple[str | int, ...], Json, Json]]:
    """Yield the path, old value and new value of each difference between two JSON values."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _changes(old.get(key, ABSENT), new.get(key, ABSENT), (*at, key))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from _changes(*pair, (*at, index))
    elif old is ABSENT or new is ABSENT or not same(old, new):
        yield at, old, new


def _path(head: str, field: Sequence[str | int]) -> str:
    """Format a name and keys as a path such as `head.key[0]`."""
    return head + "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in field)


def _where_they_part(old: Json, new: Json) -> tuple[Json, Json]:
    """Cut from two long texts the words that both start with."""
    if not (isinstance(old, str) and isinstance(new, str)) or len(old + new) <= _LONGEST_TEXT:
        return old, new
    alike = commonprefix([old, new])[:-_CONTEXT]  # noqa: RUF071
    start = max(alike.rfind(" "), alike.rfind("\n")) + 1
    return (f"...{old[start:]}", f"...{new[start:]}") if start else (old, new)


def _shown(value: Json) -> str:
    """Format a value briefly for a message, or as "nothing" if it is absent."""
    if value is ABSENT:
        return "nothing"
    return quote(value) if isinstance(value, str) and value else f"`{brief(value)}`"
