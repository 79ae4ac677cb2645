"""Finds how a case differs from its pin, and groups the differences of many cases by cause."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tangle_lang.base.values import Json
from tangle_lang.base.wording import plural
from tangle_lang.runtime.acts import Act, paired
from tangle_lang.runtime.outcome import ABSENT, Difference, differences, field_differences
from tangle_lang.testing.pins.records import Pin, PinnedRun, Settings

_INDEX = re.compile(r"\.\d+(?=[./]|$)|\[\d+\]")
_CONSEQUENCES = ("ending", "time")


class Cause(NamedTuple):
    """One change, with all the cases of a test file that show it."""

    file: str
    example: Difference
    cases: list[str]
    is_uniform: bool
    """Whether the values are the same in each case."""

    def to_json(self) -> dict[str, Json]:
        return {"file": self.file, **self.example.to_json(), "message": str(self)} | {
            "cases": self.cases
        }

    def __str__(self) -> str:
        count = plural(len(self.cases), "case")
        return f"{self.example}{'' if self.is_uniform else ' and the like'}, in {count}"


def pin_differences(old: Pin, new: Pin) -> list[Difference]:
    """List the differences between the runs of two pins."""
    if len(old) != len(new):
        return [Difference("ending", "runs", len(old), len(new))]
    return [each for pair in zip(old, new, strict=True) for each in _run_differences(*pair)]


def settings_differences(old: Settings, new: Settings) -> list[Difference]:
    """List the differences between two sets of pinned workflow and step settings."""
    general = field_differences("setting", "workflow", old.general, new.general)
    steps = (each._replace(kind="setting") for each in _altered(old.steps, new.steps))
    return [*general, *steps]


def _run_differences(old: PinnedRun, new: PinnedRun) -> Iterator[Difference]:
    """Yield the differences in two pinned runs' reads, thrown errors and outcomes."""
    yield from _altered(old.reads, new.reads)
    if old.thrown != new.thrown:
        yield Difference("ending", "thrown", list(old.thrown), list(new.thrown))
    yield from differences(old.outcome, new.outcome)


def _altered(old: Sequence[Act], new: Sequence[Act]) -> Iterator[Difference]:
    """Yield how the requests that both sides have differ. Others may come and go."""
    for before, after in paired(old, new):
        if before and after:
            yield from field_differences("read", after.step, before.request, after.request)


def causes_of(changed: Iterable[tuple[str, str, Sequence[Difference]]]) -> list[Cause]:
    """Group the differences of each file's cases. Endings and times, which follow, come last."""
    groups: dict[object, list[tuple[str, str, Difference]]] = {}
    for file, case, found in changed:
        for each in found:
            is_whole = each.act and not each.field and each.kind != "time"
            sides = (each.old is ABSENT) if is_whole else None
            values = str(each) if each.path == "ending" else None
            key = file, each.kind, _INDEX.sub("", each.path), sides, values
            groups.setdefault(key, []).append((file, case, each))
    causes = []
    for members in groups.values():
        files, cases, found = zip(*members, strict=True)
        is_uniform = len({_INDEX.sub("", str(each)) for each in found}) == 1
        causes.append(Cause(files[0], found[0], list(dict.fromkeys(cases)), is_uniform))
    return sorted(causes, key=lambda each: (each.file, each.example.kind in _CONSEQUENCES))
