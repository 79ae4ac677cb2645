"""How long a workflow says that it waits, against how long it does."""

import re
from collections.abc import Iterator
from itertools import accumulate
from math import isclose
from typing import NamedTuple

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.times import UNITS, duration_text, milliseconds, written_duration
from tangle_lang.base.wording import quote
from tangle_lang.checks.preconditions import may_state_a_duration, when
from tangle_lang.checks.statements import prose
from tangle_lang.checks.statements.prose import CONTRADICTS_ITSELF, COUNT, Prose
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.tree import (
    Action,
    AgentRun,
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
_LEAD = r"(?: (?:for|up to|at most|about|another))* $"
_WAITS = lazy_pattern(
    r"(?<!who )(?<!that )(?<!been )(?<!have )(?<!has )"
    rf"\b(?:waits?|waited|waiting|sleeps?|times? out after|expires? (?:in|after)){_LEAD}"
)
_TO_ANSWER = lazy_pattern(
    r"\b(?:answer|reply|respond|react|decide|approve|confirm)s? (?:with)?in $"
)
_DEADLINE = lazy_pattern(r"\b(?:within|after) $")
_UNMET = lazy_pattern(r"\b(?:no|not|unless|nobody|never|still|unpaid|unanswered)\b[^.,;]* $")
_LASTS = lazy_pattern(r"\b(?:within|after|for|in) $")
_LONG_TASK = lazy_pattern(r"(?:^|[.\n] *)run\b[^.\n]* takes(?: about| around| roughly| up to)? $")
_SLIPS = (60, 1000, 3600, 60_000)
"""The factors between units."""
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
        """Tell whether a wait is this long but for its unit, or for a zero in a bare number."""
        ratio = max(wait.length, self.length) / min(wait.length, self.length)
        same_count = self.number > 1 and wait.length / self.number in _UNITS.values()
        return same_count or ratio in _SLIPS or (ratio == 10 and wait.key != "timeout")


@when(may_state_a_duration)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report waits and limits that differ from a duration which the workflow states for them."""
    waits = list(_waits(analysis))
    said = list(_said(analysis)) if waits else []
    spans = [total for n in range(len(waits)) for total in accumulate(w.length for w in waits[n:])]
    unmet = [(by, each) for by, each in said if not any(map(each.fits, spans))]
    for wait in waits:
        stated = _in_comment(analysis, wait)
        if not stated and not any(each.fits(wait.length) for _, each in said):
            about = (each for by, each in unmet if _is_about(analysis, by, each, wait, waits))
            stated = next(about, None)
        if stated and not stated.fits(wait.length):
            message = f"this is {duration_text(wait.length)}, and not {quote(stated.found[0])}"
            advice = f"write `{_written(wait.key, stated.length)}`, or correct the words"
            related = stated.text.cite(stated.found.span())
            yield CONTRADICTS_ITSELF.at(wait.node.span, message, advice, related=related)
    for agent in analysis.actions(AgentRun):
        yield from _cut_short(analysis, agent)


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


def _said(analysis: Analysis) -> Iterator[tuple[Action | None, _Stated]]:
    """Yield the durations in the description, and those in messages with their actions."""
    yield from ((None, each) for each in _durations(prose.description(analysis)))
    for action in analysis.program.actions:
        if isinstance(action, IntegrationInvoke | Notify | Decision):
            for _, node in descendants(analysis.source_map[action].config):
                if isinstance(node, Scalar) and isinstance(node.value, str) and " " in node.value:
                    text = Prose(node.value, analysis.source, node)
                    yield from ((action, each) for each in _durations(text))


def _in_comment(analysis: Analysis, wait: _Wait) -> _Stated | None:
    """Return the duration that the comment beside a wait gives as its length."""
    found = list(_durations(prose.comment_after(analysis, wait.node)))
    if len(found) != 1:
        return None
    is_alone = re.match(r"[,.:;]|\s*$", found[0].text.text[found[0].found.end() :])
    is_length = (is_alone and not found[0].found.start()) or found[0].follows(_WAITS)
    return found[0] if is_length or found[0].is_slip_for(wait) else None


def _is_about(
    analysis: Analysis, speaker: Action | None, stated: _Stated, wait: _Wait, waits: list[_Wait]
) -> bool:
    """Tell whether a duration that no wait has can only be meant for this one."""
    action = wait.action
    if analysis.graph.leads(action.step, action.step) and isinstance(action, WaitTimer):
        return False  # The words may give the sum of its rounds.
    is_slip = stated.is_slip_for(wait)
    if isinstance(action, Decision):
        is_its_own = speaker is action or (not speaker and len(waits) == 1)
        if is_its_own and (stated.follows(_TO_ANSWER) or stated.follows(_WAITS)):
            return True
        is_timeout = stated.follows(_DEADLINE) and stated.follows(_UNMET)
        return is_slip and is_timeout and not _is_computed(analysis, stated)
    is_only = sum(not isinstance(each.action, Decision) for each in waits) == 1
    if stated.follows(_WAITS) and not speaker:
        return is_slip or is_only
    if _is_computed(analysis, stated):
        return False
    if isinstance(action, WaitTimer):  # What is promised "within" a time is no timer's length.
        if (
            speaker
            and analysis.graph.leads(action.step, speaker.step)
            and not stated.follows(_UNMET)
        ):
            return False  # Once the pause is over, a message speaks of what is to come.
        cues = ("after ", "for ") if stated.number > 1 else ("after ",)
        is_delay = prose.words_before(stated.found).endswith(cues)
        is_later = stated.text.text.startswith(" later", stated.found.end())
        return (is_slip and (is_delay or is_later)) or (is_later and is_only and not speaker)
    is_next = not speaker or any(each.source is action.step for each in speaker.step.needs)
    is_timeout = stated.follows(_DEADLINE) and stated.follows(_UNMET)
    return (is_slip and stated.follows(_LASTS)) or (is_timeout and is_next and is_only)


def _is_computed(analysis: Analysis, stated: _Stated) -> bool:
    """Tell whether a script that reads the clock has a duration's number, and so may apply it."""
    numbers = {f"{stated.number:g}", *(str(stated.length // each) for each in (1, 1000))}
    codes = (config["source"] for _, config in analysis.configs_of(ScriptRun))
    timed = (code.replace("_", "") for code in codes if "Date" in code)
    return any(not numbers.isdisjoint(re.findall(r"\d+", code)) for code in timed)


def _written(key: str, length: int) -> str:
    """Spell a length as the value of a key."""
    return written_duration(length) if key == "timeout" else str(length // 1000)


def _cut_short(analysis: Analysis, agent: AgentRun) -> Iterator[Diagnostic]:
    """Report an agent that is told to run something which takes longer than it is given."""
    node, limit = analysis.source_map.text(agent, "prompt"), milliseconds(agent.config["timeout"])
    if not node or not limit or limit < UNITS["m"] or " takes " not in node.value:
        return
    for stated in _durations(Prose(node.value, analysis.source, node)):
        if stated.length > limit and stated.follows(_LONG_TASK):
            yield CONTRADICTS_ITSELF.at(
                analysis.source_map.span(agent, "timeout"),
                f"the agent has {duration_text(limit)} for work of {quote(stated.found[0])}",
                "give it a longer `timeout`, or less to do",
                related=stated.text.cite(stated.found.span()),
            )
            return
