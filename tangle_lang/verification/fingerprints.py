"""Names a finding by what it says and where it stands, so that the name survives moved lines."""

import json
import re
from collections.abc import Callable
from contextvars import Context
from hashlib import sha256
from typing import NamedTuple, TypeVar

from tangle_lang.base.redaction import HIDDEN, Secrets
from tangle_lang.base.source import KeyPath, Source, Span
from tangle_lang.base.values import Json
from tangle_lang.syntax.loader import load
from tangle_lang.syntax.nodes import Scalar, locate
from tangle_lang.verification.results import StagedFinding
from tangle_lang.workspace.secrets import hide_in_source

_T = TypeVar("_T")
_SHIFTING = re.compile(r"\blines? \d+|\bstep-\d+")
"""What changes in a message as lines and unnamed steps move."""
_STARRED = re.compile(r"(?<![\w-])[\w-]*\*{4,}")
"""A hidden credential, with the first characters that hiding leaves."""


class Identity(NamedTuple):
    place: str
    """The path to the finding, with names in the place of positions."""
    message: str
    fingerprint: str


class Fingerprinter:
    """Identifies the findings of one file. No result depends on a credential, or holds one."""

    def __init__(self, source: Source) -> None:
        self._secrets = Secrets()
        self._root = load(source).root
        self._starred = _unrevealed(hide_in_source, source, self._secrets)

    def identify(self, problem: StagedFinding) -> Identity:
        """Return a finding's identity for a baseline, always with secrets hidden."""
        return _unrevealed(self._identify, problem)

    def _identify(self, problem: StagedFinding) -> Identity:
        """Compute a finding's place, message and fingerprint."""
        found = problem.diagnostic
        message = _blanked(self._secrets.hide_text(found.message))
        # The message of a trial quotes made-up data, which any edit may change.
        claim = "" if problem.stage == "simulate" else _SHIFTING.sub("", message)
        place = _blanked(self._secrets.hide_text(self._place(found.path or ())))
        return Identity(place, message, _digest([found.code, place, claim, self._text(found.span)]))

    def _place(self, path: KeyPath) -> str:
        """Format a key path with dots, using names in place of list indices."""
        names = (
            key if isinstance(key, str) else self._name(path[: at + 1])
            for at, key in enumerate(path)
        )
        return ".".join(names)

    def _name(self, path: KeyPath) -> str:
        """Name a list's entry by its `id` or `name`, or else by all that it holds."""
        entry = self._root.find(*path)
        if name := entry and (entry.text("id") or entry.text("name")):
            return str(name.value)
        return "#" + _digest(self._secrets.hide(entry and entry.value))[:8]

    def _text(self, span: Span) -> str:
        """Return the words that a finding marks, or those of its line in a script or a prompt."""
        _, node = locate(self._root, span[0])
        if not isinstance(node, Scalar):
            return ""
        start, end = self._starred.line_at(span[0])
        if not node.style.startswith(("|", ">")):
            start, end = span[0], min(span[1], node.end)
        return " ".join(re.findall(r"\w+", _blanked(self._starred[start, end])))


def _digest(value: Json) -> str:
    """Return a 16-digit SHA-256 hash of a JSON value, ignoring masked secrets."""
    return sha256(_blanked(json.dumps(value, sort_keys=True)).encode()).hexdigest()[:16]


def _blanked(text: str) -> str:
    """Replace each starred-out secret with one fixed marker."""
    return _STARRED.sub(HIDDEN, text)


def _unrevealed(work: Callable[..., _T], *arguments: object) -> _T:
    """Call a function with credentials hidden, even under `--show-secrets` or in the API."""
    return Context().run(work, *arguments)
