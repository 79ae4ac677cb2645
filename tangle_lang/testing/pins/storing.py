"""Writes pins as YAML, and reads them back. Each distinct call stands once, under a label."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable
from typing import Protocol

from tangle_lang.base.errors import FileError
from tangle_lang.base.source import Source
from tangle_lang.base.times import duration_text
from tangle_lang.base.values import Json, same
from tangle_lang.runtime.acts import Act, kind_of_act
from tangle_lang.runtime.outcome import Outcome, milliseconds_in
from tangle_lang.scenarios.loader import WorkflowLoader
from tangle_lang.syntax.loader import load
from tangle_lang.testing.pins.records import Pin, PinnedRun, Pins, Settings

VERSION = 1

_HEADER = """\
# What each pinned case does. Read it: a wrong value here is a bug in the workflow.
# `tangle-lang test --update` rewrites this file.
"""
_ENTRY = re.compile(r"(?P<label>.+?)(?: at (?P<at>(?:\d+[a-z]+ ?)+))?")
_ENDING = re.compile(r"(\w+)(?: \((.+)\))?")


class _Files(Protocol):
    def status(self, path: str) -> object:
        """Return None if nothing is at a path."""


class TestLoader(WorkflowLoader, Protocol):
    """Loads workflows, and the files that lie beside a test file."""

    @property
    def files(self) -> _Files:
        """Return the file system that tests and pins are read from."""

    def read(self, name: str) -> Source:
        """Read a file. Raises `FileError`."""
        ...


class DamagedPinsError(FileError):
    """A file of pins cannot be understood, and may be written anew."""


def pins_path(test: str) -> str:
    """Name the pins of a test file. Tools that deploy or check `*.yml` pass over this name."""
    return f"{os.path.splitext(test)[0]}.pins"


def write_pins(pins: Pins) -> str:
    """Serialise pins as the YAML text of a pins file."""
    from tangle_lang.syntax.dumping import to_yaml

    calls = _Calls()
    cases = [{"name": name, **calls.case(pin)} for name, pin in pins.by_case.items()]
    parts = [{"version": VERSION}]
    parts += [{"settings": _written_settings(pins.settings)}] if pins.settings else []
    return _HEADER + "\n".join(map(to_yaml, [*parts, {"calls": calls.table}, {"cases": cases}]))


def pin_text(pin: Pin, settings: Settings | None) -> str:
    """Write one pin with its calls in place, for an editor to show as a side of a diff."""
    from tangle_lang.syntax.dumping import to_yaml

    def spelt_out(acts: Iterable[Act]) -> list[Json]:
        """Write each act in full, with its step, time, action and request."""
        return [{_entry(act.step, act.at): {act.action: act.request}} for act in acts]

    runs = [_written_run(each, spelt_out(each.outcome.acts), spelt_out(each.reads)) for each in pin]
    head = {"settings": _written_settings(settings)} if settings else {}
    return to_yaml(head | _first_and_later(runs)) if pin else ""


def read_pins(source: Source) -> Pins:
    """Read a file of pins. Raises `DamagedPinsError`, or `FileError` if it is of a later format."""
    document = load(source)
    data = document.root.value
    version = data.get("version") if isinstance(data, dict) else None
    if type(version) is int and version > VERSION:
        raise FileError(f"{source.name} has version {version}; upgrade tangle-lang to read it")
    errors = [each for each in document.diagnostics if each.severity == "error"]
    try:
        if version == VERSION and not errors:
            by_case = {_text(e["name"]): _read_case(e, data["calls"]) for e in data["cases"]}
            return Pins(_read_settings(data["settings"]) if "settings" in data else None, by_case)
    except (LookupError, TypeError, ValueError, AttributeError):
        pass
    advice = "restore it, or write it anew with `tangle-lang test --update`"
    cause = f" at line {source.position(errors[0].span[0]).line}" if errors else ""
    raise DamagedPinsError(f"{source.name} is damaged{cause}; {advice}")


class _Calls:
    """Labels each distinct call. A step's later ones list only how they differ from its first."""

    def __init__(self) -> None:
        self.table: dict[str, Json] = {}
        self._labels: dict[str, str] = {}
        self._counts = Counter[str]()

    def case(self, pin: Pin) -> Json:
        """Convert a case's pinned runs to their stored form, with calls as labels."""
        return _first_and_later([self._run(each) for each in pin])

    def _run(self, run: PinnedRun) -> Json:
        """Convert a pinned run to its stored form, with calls as labels."""
        does = [_entry(self._label(act), act.at) for act in run.outcome.acts]
        return _written_run(run, does, [self._label(act) for act in run.reads])

    def _label(self, act: Act) -> str:
        """Return an act's label, adding it to the table of calls if it is new."""
        key = json.dumps([act.step, act.action, act.request], sort_keys=True)
        if key not in self._labels:
            self._counts[act.step] += 1
            count = self._counts[act.step]
            self._labels[key] = label = act.step if count == 1 else f"{act.step} v{count}"
            first = self.table.get(act.step, {}).get(act.action)
            if first and first.keys() == act.request.keys():
                self.table[label] = {"like": act.step, act.action: _patch(first, act.request)}
            else:
                self.table[label] = {act.action: act.request}
        return self._labels[key]


def _have_same_keys(one: Json, other: Json) -> bool:
    return isinstance(one, dict) and isinstance(other, dict) and one.keys() == other.keys()


def _patch(base: Json, value: Json) -> Json:
    """Return the fields of a request that differ, looking one level into its mappings."""
    patch: Json = {}
    for key in (key for key in value if not same(base[key], value[key])):
        if _have_same_keys(base[key], value[key]):
            inner = value[key].items()
            patch |= {f"{key}.{k}": v for k, v in inner if not same(base[key][k], v)}
        else:
            patch[key] = value[key]
    return patch


def _patched(base: Json, patch: Json) -> Json:
    """Return a copy of a request with a patch of plain or dotted keys applied."""
    request = dict(base)
    for path, value in patch.items():
        key, _, inner = (path, "", "") if path in base else path.partition(".")
        request[key] = value if key == path else {**request[key], inner: value}
    return request


def _entry(label: str, at: int) -> str:
    """Format a call's label, with its time unless that is zero."""
    return f"{label} at {duration_text(at)}" if at else label


def _first_and_later(runs: list[Json]) -> Json:
    """Return the first run's data, with any later runs under `others`."""
    return runs[0] | ({"others": runs[1:]} if runs[1:] else {})


def _written_run(run: PinnedRun, does: list[Json], reads: list[Json]) -> Json:
    """Convert a pinned run to the data that is stored, leaving out empty fields."""
    outcome = run.outcome
    fields = {
        "ending": outcome.ending,
        "elapsed": outcome.elapsed and duration_text(outcome.elapsed),
        "does": does,
        "reads": reads,
        "thrown": list(run.thrown),
        "state": dict(outcome.state),
    }
    return {key: value for key, value in fields.items() if value}


def _written_settings(settings: Settings) -> Json:
    """Convert pinned settings to the data that is stored."""
    steps = [{"id": each.step, each.action: each.request} for each in settings.steps]
    return settings.general | ({"steps": steps} if steps else {})


def _read_settings(written: Json) -> Settings:
    """Parse the settings stored in a pins file."""
    steps = [_act(_text(each["id"]), each, beside="id") for each in written.get("steps", ())]
    return Settings({k: v for k, v in written.items() if k != "steps"}, tuple(steps))


def _read_case(written: Json, calls: Json) -> Pin:
    """Parse a stored case into its pinned runs."""
    return tuple(_read_run(each, calls) for each in [written, *written.get("others", ())])


def _read_run(written: Json, calls: Json) -> PinnedRun:
    """Parse one run stored in a pins file."""
    does, reads = ([_read_act(e, calls) for e in written.get(key, ())] for key in ("does", "reads"))
    status, error = _groups(_ENDING, written["ending"])
    elapsed, state = milliseconds_in(written.get("elapsed", "")), dict(written.get("state", {}))
    outcome = Outcome(status, error, elapsed, tuple(does), state)
    return PinnedRun(outcome, tuple(reads), tuple(written.get("thrown", ())))


def _read_act(entry: str, calls: Json) -> Act:
    """Rebuild an act from its stored label and time, and the table of calls."""
    label, at = _groups(_ENTRY, entry)
    act = _act(re.sub(r" v\d+$", "", label), calls[label], beside="like")
    if like := calls[label].get("like"):
        act = act._replace(request=_patched(calls[like][act.action], act.request))
    return act._replace(at=milliseconds_in(at or ""))


def _act(step: str, written: Json, beside: str) -> Act:
    """Build an act from a stored entry that holds its action and request."""
    [action] = written.keys() - {beside}
    return Act(kind_of_act(action), step, action, dict(written[action]))


def _text(value: Json) -> str:
    """Return the value, or raise `TypeError` if it is not a string."""
    if not isinstance(value, str):
        raise TypeError(value)
    return value


def _groups(pattern: re.Pattern[str], text: str) -> tuple[Json, ...]:
    """Return the groups of a full match, or raise `ValueError` if there is none."""
    if not (found := pattern.fullmatch(text)):
        raise ValueError(text)
    return found.groups()
