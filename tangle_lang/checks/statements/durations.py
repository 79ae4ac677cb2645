"""How long a workflow says that it waits, against how long it does."""

import re
from collections.abc import Iterator
from itertools import accumulate
from math import isclose
from typing import NamedTuple

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.times import UNITS, duration_text, milliseconds, written_duration
from tangle_lang.base.wording import quote
from tangle_lang.checks.preconditions import when
from tangle_lang.checks.statements import prose
from tangle_lang.checks.statements.prose import CONTRADICTS_ITSELF, COUNT, Prose
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.tree import (
    Action,
    Decision,
    IntegrationInvoke,
    Notify,
    ScriptRun,
    WaitEvent,
    WaitTimer,
)
from tangle_lang.syntax.nodes import Node, Scalar, descendants

_UNITS = UNITS | {"w": 7 * UNITS["d"]}
_DURATION = lazy_pattern(
    rf"(?i)({COUNT}|(?<!half )\ban?(?= [a-z]{{3}}))[ -]?"
    r"(sec(?:ond)?s?|min(?:ute)?s?|h(?:ours?|rs?)?|days?|weeks?|(?<=\d)[smd])\b(?! ago| old| and a)"
)
_ORDER_TO_WAIT = lazy_pattern(r"(?:^|[,.;:] |\bthen |\band )waits?(?: for| up to| at most)? $")
_DEADLINE = lazy_pattern(r"\b(?:within|after) $")
_NEXT_UNITS = (24, 60)
"""The factors from each unit to the next."""
_MARGIN = 0.25


class _Wait(NamedTuple):
    """A setting that says how long an action waits."""

    action: Action
    key: str
    length: int
    """In milliseconds."""
    node: Node


class _Stated(NamedTuple):
    """A duration in words."""

    text: Prose
    found: re.Match[str]
    number: float
    length: int
    """In milliseconds."""

    def follows(self, cue: re.Pattern[str]) -> bool:
        """Tell whether the words before the stated duration match a pattern."""
        return bool(cue.search(prose.words_before(self.found)))

    def fits(self, length: int) -> bool:
        """Tell whether a length is this one, give or take a margin."""
        return isclose(length, self.length, rel_tol=_MARGIN)

    def is_slip_for(self, wait: _Wait) -> bool:
        """Tell whether a wait has the same number in the next unit, or minutes as its seconds."""
        ratio = max(wait.length, self.length) / min(wait.length, self.length)
        if self.length == wait.length * 60 and wait.key != "timeout" and wait.length % UNITS["h"]:
            return True
        return ratio in _NEXT_UNITS and wait.length / self.number in UNITS.values()


@when(WaitTimer, WaitEvent, Decision)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report waits that differ from a duration which the workflow states for them."""
    waits = list(_waits(analysis))
    said = list(_said(analysis)) if waits else []
    spans = [total for n in range(len(waits)) for total in accumulate(w.length for w in waits[n:])]
    unmet = [each for each in said if not any(map(each.fits, spans))]
    for wait in waits:
        stated = _in_comment(analysis, wait)
        if not stated and not any(each.fits(wait.length) for each in said):
            about = (each for each in unmet if _is_about(analysis, each, wait, waits))
            stated = next(about, None)
        if stated and not stated.fits(wait.length):
            message = f"this is {duration_text(wait.length)}, and not {quote(stated.found[0])}"
            advice = f"write `{_written(wait.key, stated.length)}`, or correct the words"
            related = stated.text.cite(stated.found.span())
            yield CONTRADICTS_ITSELF.at(wait.node.span, message, advice, related=related)


def _waits(analysis: Analysis) -> Iterator[_Wait]:
    """Yield the lengths of timers, and the timeouts of waits and decisions, in order."""
    keys = {WaitTimer: "seconds", WaitEvent: "timeoutSeconds", Decision: "timeout"}
    for action in analysis.program.actions:
        key = keys.get(type(action))
        if key and (node := analysis.source_map.value(action, key)):
            length = (milliseconds(node.value) or 0) * (1 if key == "timeout" else 1000)
            if length and not (key == "timeout" and type(node.value) is int):  # `timeout_unit`
                yield _Wait(action, key, length, node)


def _durations(text: Prose | None) -> Iterator[_Stated]:
    """Yield each non-zero duration that a text states."""
    for found in _DURATION.finditer(text.text) if text else ():
        count = prose.count_of(found[1])
        if text and (length := int(count * _UNITS[found[2][0].lower()])):
            yield _Stated(text, found, count, length)


def _said(analysis: Analysis) -> Iterator[_Stated]:
    """Yield the durations in the description and in messages."""
    yield from _durations(prose.description(analysis))
    for action in analysis.program.actions:
        if isinstance(action, IntegrationInvoke | Notify | Decision):
            for _, node in descendants(analysis.source_map[action].config):
                if isinstance(node, Scalar) and isinstance(node.value, str) and " " in node.value:
                    yield from _durations(Prose(node.value, analysis.source, node))


def _in_comment(analysis: Analysis, wait: _Wait) -> _Stated | None:
    """Return the duration that the comment beside a wait consists of."""
    found = _durations(prose.comment_after(analysis, wait.node))
    return next((each for each in found if each.found[0] == each.text.text.rstrip(". ")), None)


def _is_about(analysis: Analysis, stated: _Stated, wait: _Wait, waits: list[_Wait]) -> bool:
    """Tell whether a duration that no wait has can only be meant for this one."""
    if wait.action.step.may_repeat:
        return False  # The words may give the sum of its rounds.
    is_slip = stated.is_slip_for(wait)
    if stated.text == prose.description(analysis) and stated.follows(_ORDER_TO_WAIT):
        return is_slip or len(waits) == 1
    is_deadline = stated.number > 1 and stated.follows(_DEADLINE)
    return is_slip and is_deadline and not _is_computed(analysis, stated)


def _is_computed(analysis: Analysis, stated: _Stated) -> bool:
    """Tell whether a script that reads the clock has a duration's number, and so may apply it."""
    numbers = {f"{stated.number:g}", *(str(stated.length // each) for each in (1, 1000))}
    codes = (config["source"] for _, config in analysis.configs_of(ScriptRun))
    timed = (code.replace("_", "") for code in codes if "Date" in code)
    return any(not numbers.isdisjoint(re.findall(r"\d+", code)) for code in timed)


def _written(key: str, length: int) -> str:
    """Spell a length as the value of a key."""
    return written_duration(length) if key == "timeout" else str(length // 1000)
