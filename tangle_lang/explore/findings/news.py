"""Whether a condition or a message tells of good news or of bad, as far as its words show."""

import re
from collections.abc import Collection

from tangle_lang.catalog.keys import words
from tangle_lang.explore.findings.inspection import Inspection
from tangle_lang.expressions.conditions import Comparison, Condition, terms_in
from tangle_lang.semantic.effects.calls import is_prose_input
from tangle_lang.semantic.options import is_approval, is_refusal
from tangle_lang.semantic.tree import Decision, Step

_GOOD = frozenset(
    "ok pass passed passes valid success succeeded successful successfully approved accepted "  # noqa: SIM905
    "healthy green live ready done".split()
)
_BAD = frozenset(
    "fail failed failing failure broken red unhealthy invalid rejected denied declined".split()  # noqa: SIM905
)
_NEGATIONS = frozenset({"not", "never", "t", "nobody", "without"})
_NO_CLAIM_AFTER = frozenset({"a", "an", "the", "your", "their", "our", "for", "get", "it", "being"})
"""After these, a word such as `signed` describes or asks, as in "we await the signed form"."""
_UNFINISHED = frozenset({"again", "retry", "revise", "redo", "rework"})
_HEDGES = frozenset(
    "if unless whether once when until will be should must no nothing or any "  # noqa: SIM905
    "may might almost only get gets usually normally typically always".split()
)
_AFTER_A_CLAIM = frozenset(
    "and at but by for in on so to with within after yet now again today your it".split()  # noqa: SIM905
)
"""Before any other word, one such as `unpaid` may describe a thing: "two unpaid invoices"."""
_RULE = re.compile(r"\bare \w+ automatically|\b(?:this|last) (?:week|month|year):", re.IGNORECASE)
"""A general rule or a tally, which says nothing of this run."""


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
    plain = (each for each in plain if not _RULE.search(each))
    return [each for each in plain if not re.fullmatch(r"\W*\w+: *…\W*", each)]


def claims(message: str, facts: Collection[str]) -> bool | None:
    """Tell whether a message states or denies one of some words, such as `paid`, or return None."""
    found = set()
    clauses = (clause for each in statements_in(message) for clause in re.split("[,;:(]", each))
    for said in (words(each.replace("…", " it ")) for each in clauses):
        for at, word in enumerate(said):
            if not _AFTER_A_CLAIM.issuperset(said[at + 1 : at + 2]):
                continue
            if word in facts and _NO_CLAIM_AFTER.isdisjoint(said[:at][-1:]):
                found.add(_NEGATIONS.isdisjoint(said[:at]))
            elif word not in facts and word.removeprefix("un") in facts:
                found.add(False)
    return found.pop() if len(found) == 1 else None


def tone_of(message: str) -> bool | None:
    """Tell whether a message states good news or bad, or return None for both or neither."""
    tones = set()
    for said in map(words, statements_in(message)):
        is_good, is_bad = not _GOOD.isdisjoint(said), not _BAD.isdisjoint(said)
        if is_good or is_bad:
            tones |= {False} if "not" in said else {True} if not is_bad else {False, is_good}
    return tones.pop() if len(tones) == 1 else None


def news_of(condition: Condition | None) -> bool | None:
    """Tell whether a condition holds on good news or on bad, or return None if that is unclear."""
    terms = (each for each in terms_in(condition) if each.decisive)
    told = ((_news_of_test(each.comparison), each.negated) for each in terms)
    found = {news != negated for news, negated in told if news is not None}
    return found.pop() if len(found) == 1 else None


def name_tested_by(test: Comparison) -> tuple[str, bool]:
    """Return the text or the flag that a comparison is about, and whether it must be so."""
    if isinstance(test.value, str) and test.op in ("eq", "neq", "contains"):
        return test.value.rpartition(":")[2], test.op != "neq"
    if test.op == "truthy" or isinstance(test.value, bool):
        return str(test.path.segments[-1:]), (test.value is not False) != (test.op == "neq")
    return "", True


def _news_of_test(test: Comparison) -> bool | None:
    """Return True if a comparison tests for good news, False for bad, or None if unclear."""
    name, is_so = name_tested_by(test)
    said, is_text = set(words(name)), isinstance(test.value, str)
    is_good = bool(said & _GOOD) or (is_text and is_approval(name))
    is_bad = bool(said & (_BAD | _UNFINISHED)) or (is_text and is_refusal(name))
    return None if is_good == is_bad else is_good == is_so
