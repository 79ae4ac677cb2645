"""What a script looks for in an agent's answer, against what the agent is asked to write."""

import re

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.source import Span
from tangle_lang.base.wording import did_you_mean, listing, quote, suggest
from tangle_lang.checks.agents import spelling
from tangle_lang.checks.agents.prompts import EXPRESSION, asks_for, has_unseen_role, told_to
from tangle_lang.checks.agents.verdicts import UNASKED_VERDICT, answerer, part_of_longer_verdicts
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.scripts.records import Arrived, Assumption, Parsed, Recased
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.effects.calls import plain_name
from tangle_lang.semantic.sites import Read
from tangle_lang.semantic.tree import AgentRun, Step

_FENCE = lazy_pattern(r"\b(?:in|inside|into|as) an? (?:\w+ ){0,2}(?:code (?:fence|block)|fence)")
_UNWRAPS = lazy_pattern(r"`|\.(?:indexOf|match|exec|slice|substring|replace|replaceAll|split)\(")


def unasked_in_script(
    analysis: Analysis, read: Read, assumed: Assumption, span: Span
) -> Diagnostic | None:
    """Report a verdict or JSON key that a script seeks, but the agent is not asked to write."""
    agent, sought = answerer(analysis, read), assumed.value
    if not agent or not isinstance(sought, str) or read.function in ("upper", "lower"):
        return None
    told = told_to(agent)
    if _is_fenced_off(read, assumed, told):
        message = f"{quote(agent.step.id)} is asked for a code fence, which this script leaves on"
        return UNASKED_VERDICT.at(span, message, "ask for no fence, or strip it first")
    if labels := _labels_without(analysis, read, assumed, told):
        offered = labels
    elif isinstance(assumed.type, Recased):
        is_sought = assumed.how in ("contains", "equals") and not assumed.is_tolerant
        is_cased = sought.islower() or sought.isupper()
        in_case = told.lower() if sought.islower() else told.upper()
        offered = spelling.unoffered(sought, in_case) if is_sought and is_cased else []
    elif isinstance(assumed.type, Parsed):
        offered = _in_json(assumed, assumed.type, told, _keys_read(analysis, read))
    elif assumed.how == "labelled":
        is_asked = (
            sought[:-1].lower() in told.lower() if assumed.is_tolerant else sought[:-1] in told
        )
        offered = [] if is_asked else re.findall(r"\b[A-Z][A-Z_]{2,}:", told)
    elif assumed.how in ("contains", "equals") and not assumed.is_tolerant:
        if assumed.how == "contains" and (longer := spelling.longer_verdicts(sought, told)):
            source = read.site.scope.action.config["source"] if read.site.scope.action else ""
            if not any(each in source for each in longer):
                return part_of_longer_verdicts(span, sought, longer)
        offered = _in_text(sought, told, has_unseen_role(agent))
    else:
        return None
    message = f"the prompt of {quote(agent.step.id)} never asks for {quote(sought)}"
    if not offered:
        is_unasked = _has_no_form(agent, assumed, told)
        return (
            UNASKED_VERDICT.at(span, message, "tell the agent to write it") if is_unasked else None
        )
    offered = list(dict.fromkeys(offered))
    asked = f"it asks for {listing(offered, 'or')}"
    return UNASKED_VERDICT.at(span, message, did_you_mean(suggest(sought, offered), asked))


def _labels_without(analysis: Analysis, read: Read, assumed: Assumption, told: str) -> list[str]:
    """Return the prompt's list of one-word answers, if it lacks one that a route depends on.

    The script must know another word of that list, and never mention a third.
    """
    action, label = read.site.scope.action, assumed.value
    if not action or assumed.how != "equals" or not isinstance(assumed.type, Arrived):
        return []
    if plain_name(label) in plain_name(told) or not _is_routed(analysis, action.step, label):
        return []
    code = action.config["source"]
    if len(re.findall(rf"""["'`]{re.escape(label)}["'`]""", code)) > 1:
        return []  # The script may give the label itself.
    known = (each.value for each in _assumptions(analysis, read) if each.how == "equals")
    lists = (spelling.alternatives_to(str(each).lower(), told.lower()) for each in known)
    labels, mentioned = next(filter(None, lists), list[str]()), plain_name(code)
    return labels if any(plain_name(each) not in mentioned for each in labels) else []


def _is_routed(analysis: Analysis, step: Step, value: str) -> bool:
    """Tell whether a condition tests a step's output for equality with a value."""
    tests = (each.comparison for each in analysis.reads if each.step is step and each.comparison)
    return any((each.op, each.value) == ("eq", value) for each in tests)


def _is_fenced_off(read: Read, assumed: Assumption, told: str) -> bool:
    """Tell whether a script takes an answer from its first character, though it is fenced."""
    action = read.site.scope.action
    is_parsed = isinstance(assumed.type, Parsed)
    needs_start = assumed.how == "has" if is_parsed else assumed.how == "begins" and assumed.value
    if not needs_start or not action or _UNWRAPS.search(action.config["source"]):
        return False
    return bool(asks_for(_FENCE, told)) and not re.search(r"(?i)\b(?:start|begin|first|then)", told)


def _has_no_form(agent: AgentRun, assumed: Assumption, told: str) -> bool:
    """Tell whether a script seeks a labelled line or a JSON key, and the agent hears of neither."""
    sought, lower = assumed.value.lower(), told.lower()
    if has_unseen_role(agent) or not spelling.has_words(EXPRESSION.sub("", agent.config["prompt"])):
        return False
    if isinstance(assumed.type, Parsed):
        return assumed.how == "has" and not re.search(r"json|\{\W*\w+\W*:|object|array", lower)
    is_line = assumed.how in ("contains", "equals") and spelling.is_labelled(sought)
    label = sought.partition(":")[0].strip()
    is_sought = (is_line and not assumed.is_tolerant) or assumed.how == "labelled"
    return is_sought and label not in lower and spelling.looks_like_a_verdict(label.upper())


def _in_text(sought: str, told: str, has_role: bool) -> list[str]:
    """List the verdicts that are asked for in place of one that is not."""
    if not spelling.looks_like_a_verdict(sought) or spelling.is_asked_in_other_case(sought, told):
        return []
    if meant := spelling.other_spelling(sought, told):
        return [meant]
    if offered := spelling.unoffered(sought, told):
        return offered
    is_absent = spelling.absent_words(sought, told) and not has_role
    return re.findall(r"\b[A-Z][A-Z_]{3,}(?:: ?\w+)?", told) if is_absent else []


def _assumptions(analysis: Analysis, read: Read) -> tuple[Assumption, ...]:
    """Return all that the script which is given an answer assumes of its values."""
    action = read.site.scope.action
    typed = analysis.typer.typed_script(action) if action else None
    return typed.assumptions if typed else ()


def _keys_read(analysis: Analysis, read: Read) -> list[str]:
    """List the keys that the script which is given an answer reads from parsed JSON."""
    assumptions = _assumptions(analysis, read)
    return [a.value for a in assumptions if a.how == "has" and isinstance(a.type, Parsed)]


def _keys_offered(told: str, read: list[str]) -> list[str]:
    """List the keys that the instructions give for a JSON answer, in a form or in a sentence."""
    if keys := re.findall(r'"(\w+)"\s*:', told):
        return keys
    named = re.search(r"(?s)JSON.*?\b(?:keys|fields)\b(?: are)?:?(.*)", told)
    listed = re.sub(r"\([^()]*\)|\$\{[^}]*\}", "", named[1]).partition(".")[0] if named else ""
    if quoted := re.findall(r'["`](\w+)["`]', listed):
        return quoted
    words = [each for each in re.findall(r"\w+", listed) if each != "and"]
    return words if set(words) & set(read) else []


def _without_unread_values(told: str, read: list[str]) -> str:
    """Blank each value in a JSON form whose key no script reads, since its words name no key."""
    return re.sub(r'"(\w+)": *"[^"\n]*"', lambda e: e[0] if e[1] in read else f'"{e[1]}":', told)


def _in_json(assumed: Assumption, parsed: Parsed, told: str, read: list[str]) -> list[str]:
    """List the keys or values that the prompt's form has in place of one that it never names."""
    sought = assumed.value
    naming = _without_unread_values(told, read) if assumed.how == "has" else told
    if assumed.is_tolerant or re.search(rf"(?<!\w){re.escape(sought)}(?!\w)", naming):
        return []
    if assumed.how == "has":
        is_a_key = not parsed.path and sought != "length" and not sought.isdigit()
        return _keys_offered(told, read) if is_a_key else []
    if assumed.how != "equals" or not parsed.path:
        return []
    key, more = re.escape(parsed.path[-1]), r'\s*(?:\||,? ?or|,)\s*"[\w-]+"(?!\s*[:(])'
    choices = rf'"{key}"(?:\s*:|[ (:,]*(?:is |as )?(?:one of|either):?)\s*("[\w|-]+"(?:{more})*)'
    listed = (re.findall(r"[\w-]+", each) for each in re.findall(choices, told))
    values = [word for each in listed for word in each if word != "or"]
    return values if len(values) > 1 else []
