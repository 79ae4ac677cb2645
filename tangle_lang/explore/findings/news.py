"""Whether a condition or a message tells of good news or of bad, as far as its words show."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from tangle_lang.catalog.keys import words
from tangle_lang.explore.findings.inspection import Inspection
from tangle_lang.expressions.conditions import Comparison, Condition, terms_in
from tangle_lang.semantic.effects.calls import is_prose_input
from tangle_lang.semantic.options import is_approval, is_refusal
from tangle_lang.semantic.tree import Decision, Step

_GOOD = frozenset(
    "ok pass passed passes valid success succeeded successful approved accepted "  # noqa: SIM905
    "healthy green live ready done".split()
)
_BAD = frozenset(
    "fail failed failing failure broken red unhealthy invalid rejected denied declined".split()  # noqa: SIM905
)
_UNFINISHED = frozenset({"again", "retry", "revise", "redo", "rework"})
_NEGATIONS = frozenset({"not", "never", "t", "nobody", "without"})
_HEDGES = frozenset(
    "if unless whether once when until will be being should must no nothing or any "  # noqa: SIM905
    "may might almost only get gets usually normally typically always".split()
)
_AUXILIARIES = frozenset("is are was were has have been now just still successfully".split())  # noqa: SIM905
_DETERMINERS = frozenset("a an the your their our all for last".split())  # noqa: SIM905
_OF_A_HABIT = frozenset("on at by in for within after automatically".split())  # noqa: SIM905
"""After `is` or `are`, these give a general rule: "returns are accepted within 30 days"."""
_NO_OBJECT = _OF_A_HABIT | frozenset("and but so to into with yet now again today it".split())  # noqa: SIM905


class Claim(NamedTuple):
    """A message's statement that something is so, as in "the invoice was not paid"."""

    word: str
    is_affirmed: bool
    subject: str | None
    """The noun that it is said of. It is None after "we", and "it" if there is no noun."""


def message_of(inspection: Inspection, step: Step) -> str:
    """Return the fixed text of a step's message or question, with `…` for each expression."""
    writes = (e for e in inspection.writes(step.action) if "message" in e.traits and not e.span)
    texts = (v for e in writes for k, v in e.inputs.items() if is_prose_input(k) and type(v) is str)
    asked = [step.action.config.get("prompt", "")] if isinstance(step.action, Decision) else []
    return re.sub(r"\$\{[^}]*\}", "…", "\n".join([*texts, *asked]))


def statements_in(message: str) -> list[str]:
    """List the sentences that state a fact: no questions, conditions, or labels of values."""
    sentences = re.findall(r"[^.!?\n]+[.!?]?", message)
    plain = (each for each in sentences if each[-1] != "?" and _HEDGES.isdisjoint(words(each)))
    return [each for each in plain if not re.fullmatch(r"\W*\w+: *…\W*", each)]


def claims_in(message: str, facts: Collection[str]) -> Iterator[Claim]:
    """Yield each place where a message states or denies one of some words, such as `paid`."""
    clauses = (clause for each in statements_in(message) for clause in re.split("[,;:(]", each))
    for said in (words(each.lower().replace("…", " it ")) for each in clauses):
        for at, word in enumerate(said):
            fact = word if word in facts else word.removeprefix("un")
            if fact in facts and (claim := _claim(said[:at], fact, "".join(said[at + 1 : at + 2]))):
                yield claim if fact == word else claim._replace(is_affirmed=False)


def _claim(before: list[str], word: str, after: str) -> Claim | None:
    """Read a word as a claim, unless it describes a noun or gives a general rule."""
    previous = "".join(before[-1:])
    if previous in _DETERMINERS or (previous in ("is", "are") and after in _OF_A_HABIT):
        return None
    nouns = [each for each in before if each not in _AUXILIARIES | _NEGATIONS]
    is_affirmed = _NEGATIONS.isdisjoint(before)
    if not after or after in _NO_OBJECT:
        return Claim(word, is_affirmed, nouns[-1].removesuffix("s") if nouns else "it")
    # It takes an object in "we merged the fix" and "Merged PR 7", but not in "Merged PRs".
    is_a_verb = nouns[-1:] in (["we"], ["i"]) or (not before and not after.endswith("s"))
    return Claim(word, is_affirmed, None) if is_a_verb else None


def tone_of(message: str) -> bool | None:
    """Tell whether a message states good news or bad, or return None for both or neither."""
    tones = {(e.word in _GOOD) == e.is_affirmed for e in claims_in(message, _GOOD | _BAD)}
    return tones.pop() if len(tones) == 1 else None


def news_of(condition: Condition | None) -> bool | None:
    """Tell whether a condition holds on good news or on bad, or return None if that is unclear."""
    terms = (each for each in terms_in(condition) if each.decisive)
    told = ((_news_of_test(each.comparison), each.negated) for each in terms)
    found = {news != negated for news, negated in told if news is not None}
    return found.pop() if len(found) == 1 else None


def _name_tested_by(test: Comparison) -> tuple[str, bool]:
    """Return the text or the flag that a comparison is about, and whether it must be so."""
    if isinstance(test.value, str) and test.op in ("eq", "neq", "contains"):
        return test.value.rpartition(":")[2], test.op != "neq"
    if test.op == "truthy" or isinstance(test.value, bool):
        return str(test.path.segments[-1:]), (test.value is not False) != (test.op == "neq")
    return "", True


def _news_of_test(test: Comparison) -> bool | None:
    """Return True if a comparison tests for good news, False for bad, or None if unclear."""
    name, is_so = _name_tested_by(test)
    said, is_text = set(words(name)), isinstance(test.value, str)
    is_good = bool(said & _GOOD) or (is_text and is_approval(name))
    is_bad = bool(said & (_BAD | _UNFINISHED)) or (is_text and is_refusal(name))
    return None if is_good == is_bad else is_good == is_so
