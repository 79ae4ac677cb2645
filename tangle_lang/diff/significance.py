"""Picks the differences of one case that are worth telling, and says which need attention."""

import re
from collections.abc import Iterator

from tangle_lang.base.values import Json, as_text
from tangle_lang.diff.changes import Change
from tangle_lang.diff.prose import is_prose, is_prose_in_fetch, links_elsewhere
from tangle_lang.diff.sides import Sides
from tangle_lang.runtime.outcome import ABSENT, Difference, milliseconds_in

WORD = re.compile(r"\w+")
_MUCH_LONGER = 5
"""A time is very different when it is this many times as long, and a minute more."""
_MINUTE = 60_000
_JUDGED_AS_EDITS = ("model", "profile", "env", "timeout", "timeoutSeconds", "seconds", "options")
"""Settings of a question, a wait or an agent. Their times and effects show apart."""


class Significance:
    """A judge of which differences between two outcomes need a reviewer's attention."""

    def __init__(self, sides: Sides, edits: list[Change]) -> None:
        workflow = sides.old.version.workflow
        self._written = _words(workflow.source.text if workflow else "")
        self._only_adds_gates = all(map(_may_only_restrict, edits))

    def judged(self, found: list[Difference]) -> Iterator[tuple[Difference, bool]]:
        """Yield each difference that is no mere consequence, with whether it needs attention."""
        critical = [each for each in found if is_whole_act(each) and each.effect == "critical"]
        is_withheld = critical and all(each.new is ABSENT for each in critical)
        is_asked = any(each.kind == "question" and each.old is ABSENT for each in found)
        is_meant = self._only_adds_gates and (is_withheld or (is_asked and _only_stops(found)))
        return ((each, not is_meant and self._matters(each)) for each in _causes_in(found))

    def _matters(self, difference: Difference) -> bool:
        """Tell whether a difference needs a reviewer's attention."""
        if difference.kind == "time":
            return _is_far_apart(difference)
        if difference.kind in ("state", "ending"):
            return True
        if is_whole_act(difference):
            return difference.kind == "write" or difference.new is ABSENT
        if difference.kind != "write" and difference.field[0] in _JUDGED_AS_EDITS:
            return False
        return not self._is_rewording(difference)

    def _is_rewording(self, difference: Difference) -> bool:
        """Tell whether a field of a request only says the same in other words."""
        _, _, old, new, act, field = difference
        is_fetch = act and act.action == "fetch"
        if not (is_prose_in_fetch if is_fetch else is_prose)(field, old, new):
            return False
        # Rewording loses only words that the workflow held. Any other word was data.
        return not (_words(old) - _words(new) - self._written or links_elsewhere(old, new))


def is_whole_act(difference: Difference) -> bool:
    """Tell whether a write, question, wait or agent's request happens on one side only."""
    return bool(difference.act) and not difference.field and difference.kind != "time"


def _may_only_restrict(edit: Change) -> bool:
    """Tell whether an edit can only keep things from running.

    Before a critical write, a guard or an edge that is not provably stricter is marked for
    attention, and so does not count.
    """
    is_gate = edit.topic in ("guard", "edge", "trigger") or edit.kind in ("added", "renamed")
    return not edit.needs_attention and (is_gate or edit.kind == "moved")


def _only_stops(found: list[Difference]) -> bool:
    """Tell whether the new side sends nothing that the old one did not."""
    return all(each.new is ABSENT for each in found if each.kind == "write")


def _causes_in(found: list[Difference]) -> list[Difference]:
    """Return the differences without those that only follow from taking another route.

    On it, every later value and time differs.
    """
    endings = [each for each in found if each.kind == "ending"]
    if any("not_triggered" in (each.old, each.new) for each in endings):
        return endings
    acts = list(filter(is_whole_act, found))
    if endings or any(each.kind == "write" for each in acts):
        return endings + acts
    times = sorted((e for e in found if e.kind == "time"), key=lambda e: not _is_far_apart(e))
    has_new_question = any(each.kind == "question" for each in acts)
    return [each for each in found if each.kind != "time"] + ([] if has_new_question else times[:1])


def _is_far_apart(difference: Difference) -> bool:
    """Tell whether two durations differ by a large factor and by over a minute."""
    shorter, longer = sorted(map(milliseconds_in, (difference.old, difference.new)))
    return longer > max(_MUCH_LONGER * shorter, shorter + _MINUTE)


def _words(value: Json) -> set[str]:
    """Return the set of lower-case words in a value's text."""
    return set() if value is ABSENT else set(WORD.findall(as_text(value).lower()))
