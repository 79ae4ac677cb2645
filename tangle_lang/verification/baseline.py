"""A baseline: the findings that a team has accepted for now, and the file that lists them."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from tangle_lang.base.errors import FileError
from tangle_lang.base.paths import portable
from tangle_lang.base.redaction import Secrets
from tangle_lang.base.source import Source
from tangle_lang.base.wording import quote
from tangle_lang.verification.fingerprints import Fingerprinter
from tangle_lang.verification.results import StagedFinding
from tangle_lang.verification.rules import UNUSED_BASELINE_ENTRY

VERSION = 1
VERSION_KEY = "tangleLangBaseline"

_NEVER = ("credential_in_file", "signing_secret_in_file", "failed_test", "input_limit")
_REMEDY = "write it anew with `check --write-baseline`"


class BaselineEntry(NamedTuple):
    """One accepted finding. Only `file` and `fingerprint` are matched; the rest is for people."""

    file: str
    """The path from the baseline's folder."""
    code: str
    place: str
    message: str
    fingerprint: str

    @property
    def key(self) -> tuple[str, str]:
        """Return the file and fingerprint that identify the entry."""
        return self.file, self.fingerprint


class DamagedBaselineError(FileError):
    """A baseline cannot be understood, as after a merge conflict, and may be written anew."""


def can_accept(problem: StagedFinding) -> bool:
    """Tell whether a baseline may hold a finding.

    It may not hold a leak, a failed test, or an error that would hide later findings.
    """
    found = problem.diagnostic
    is_cut_short = found.code == "incomplete_search" and found.severity == "error"
    return not (
        found.severity == "hint" or found.code in _NEVER or is_cut_short or problem.is_fatal
    )


class Baseline:
    def __init__(self, source: Source, entries: list[BaselineEntry]) -> None:
        self.source = source
        self.entries = entries
        self._folder = os.path.dirname(os.path.realpath(source.name))
        self._counts = Counter(each.key for each in entries)
        self._fingerprinter = lru_cache(8)(Fingerprinter)

    def entry_for(self, problem: StagedFinding) -> BaselineEntry:
        """Build the baseline entry that identifies a finding."""
        identity = self._fingerprinter(problem.source).identify(problem)
        file = portable(os.path.realpath(problem.source.name), self._folder)
        return BaselineEntry(file, problem.diagnostic.code, *identity)

    def path_of(self, entry: BaselineEntry) -> str:
        """Return the path of an entry's file, resolved against the baseline's folder."""
        return os.path.normpath(os.path.join(self._folder, entry.file))

    def sift(
        self, problems: Iterable[StagedFinding]
    ) -> tuple[list[StagedFinding], list[BaselineEntry]]:
        """Return the findings that are not accepted, and the entries that accepted the others."""
        new, used, counts = [], [], Counter[tuple[str, str]]()
        for problem in problems:
            entry = self.entry_for(problem) if can_accept(problem) else None
            if entry and counts[entry.key] < self._counts[entry.key]:
                counts[entry.key] += 1
                used.append(entry)
            else:
                new.append(problem)
        return new, used

    def unused(
        self, used: list[BaselineEntry], is_settled: Callable[[str], bool]
    ) -> Iterator[StagedFinding]:
        """Report each entry that accepted nothing, if all the findings of its file are known."""
        needed = Counter(each.key for each in used)
        marks = re.finditer(r'"fingerprint"\s*:\s*("[^"]*")', self.source.text)
        for entry in self.entries:
            span = mark.span(1) if (mark := next(marks, None)) else (0, 0)
            needed[entry.key] -= 1
            if needed[entry.key] < 0 and is_settled(self.path_of(entry)):
                where = f"{quote(entry.place)} of {entry.file}" if entry.place else entry.file
                message = f"{quote(entry.code)} is no longer found at {where}"
                advice = "remove this entry, or write the baseline anew"
                found = UNUSED_BASELINE_ENTRY.at(span, message, advice, path=())
                yield StagedFinding(self.source, found, "baseline")


def read_baseline(source: Source) -> Baseline:
    """Parse a baseline. Raises `FileError`."""
    if f'"{VERSION_KEY}"' not in source.text:
        raise FileError(f"{source.name} is not a baseline; `check --write-baseline` writes one")
    try:
        written = json.loads(source.text)
        if (version := written[VERSION_KEY]) > VERSION:
            raise FileError(
                f"{source.name} is a baseline of version {version}, and this release reads "
                f"version {VERSION}; upgrade tangle-lang"
            )
        entries = [
            BaselineEntry(*(each[key] for key in BaselineEntry._fields))
            for each in written["accepted"]
        ]
    except json.JSONDecodeError as error:
        fault = f"{source.name}:{error.lineno}: the baseline is not valid JSON"
        raise DamagedBaselineError(f"{fault} ({error.msg}); {_REMEDY}") from None
    except (ValueError, LookupError, TypeError, RecursionError):
        entries = None
    if entries is None or not all(map(_is_sound, entries)):
        raise DamagedBaselineError(f"{source.name}: the baseline is damaged; {_REMEDY}")
    return Baseline(source, entries)


def baseline_text(entries: Iterable[BaselineEntry], secrets: Secrets) -> str:
    """Write entries in a fixed order, without the `secrets` that a message took from any file."""
    hidden = (each._replace(message=secrets.hide_text(each.message)) for each in entries)
    accepted = [each._asdict() for each in sorted(hidden)]
    return json.dumps({VERSION_KEY: VERSION, "accepted": accepted}, indent=2) + "\n"


def _is_sound(entry: BaselineEntry) -> bool:
    """Tell whether an entry's fields are all strings, with no NUL in the file name."""
    return all(isinstance(each, str) for each in entry) and "\0" not in entry.file
