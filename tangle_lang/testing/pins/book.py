"""Holds one test file's cases to their pins, and gathers the pins that `--update` would write."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from tangle_lang.base.source import Source
from tangle_lang.base.values import Json
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.runtime.outcome import Difference
from tangle_lang.scenarios.running import RunOf
from tangle_lang.testing.pins.changes import pin_differences, settings_differences
from tangle_lang.testing.pins.records import Pin, Pinner, Pins, Settings
from tangle_lang.testing.pins.storing import (
    DamagedPinsError,
    TestLoader,
    pin_text,
    pins_path,
    read_pins,
    write_pins,
)


class PinChange(NamedTuple):
    """How a case and its pin disagree."""

    file: str
    status: Literal["changed", "missing", "orphaned"]
    differences: list[Difference]
    old: tuple[Pin, Settings | None]
    new: tuple[Pin, Settings | None]

    def to_json(self) -> dict[str, Json]:
        return {
            "file": self.file,
            "status": self.status,
            "changes": [each.to_json() | {"message": str(each)} for each in self.differences],
            "old": pin_text(*self.old),
            "new": pin_text(*self.new),
        }


class PinBook:
    """The pins of one test file. Raises `FileError` if they cannot be read.

    `names` are its pinned cases. With `updating`, pins that are damaged count as missing.
    """

    def __init__(
        self,
        test: Source,
        names: Sequence[str],
        family: Sequence[LoadedWorkflow],
        loader: TestLoader,
        updating: bool = False,
    ) -> None:
        self.path = pins_path(test.name)
        self._names = names
        self._family = family
        self._stored = Pins(None, {})
        self._is_stale = False
        self._newline = "\n"
        try:
            if loader.files.status(self.path):
                source = loader.read(self.path)
                self._newline = source.newline
                self._stored = read_pins(source)
        except DamagedPinsError:
            if not updating:
                raise
            self._is_stale = True
        self._settings, self._pins = self._stored.settings, dict(self._stored.by_case)

    @property
    def orphans(self) -> list[str]:
        """List the pins whose case is gone, or no longer says `pinned: true`."""
        names = set(self._names)
        return [name for name in self._stored.by_case if name not in names]

    def compare(self, name: str, scenario: Json, runs: Sequence[RunOf]) -> PinChange | None:
        """Compare a case's runs with its pin. The first pinned case also compares the settings."""
        old, new = self._stored.by_case.get(name, ()), self._pinner.pin(scenario, runs)
        self._pins[name] = new
        found = pin_differences(old, new) if old else []
        was = now = None
        if name == self._names[0]:
            was, now = self._stored.settings, self._pinner.settings(runs[0].workflow.runnable())
            self._settings = now
            found = [*(settings_differences(was, now) if was else ()), *found]
        is_missing = not old or bool(now and not was)
        if not (found or is_missing):
            return None
        self._is_stale = True
        status: Literal["missing", "changed"] = "missing" if is_missing else "changed"
        return PinChange(self.path, status, found, (old, was), (new, now))

    def drop(self, orphan: str) -> PinChange:
        """Remove a pin whose case is gone, and return that change."""
        self._is_stale = True
        return PinChange(self.path, "orphaned", [], (self._pins.pop(orphan), None), ((), None))

    def save(self, write: Callable[[str, str | None], None]) -> bool:
        """Write the pins if any has changed, and tell whether one has. None deletes the file."""
        if self._is_stale:
            ordered = {name: self._pins[name] for name in self._names if name in self._pins}
            pins = Pins(self._settings, ordered | self._pins)
            write(
                self.path, write_pins(pins).replace("\n", self._newline) if pins.by_case else None
            )
        return self._is_stale

    @cached_property
    def _pinner(self) -> Pinner:
        """Return the `Pinner` that makes pins for this family of workflows."""
        return Pinner(self._family)
