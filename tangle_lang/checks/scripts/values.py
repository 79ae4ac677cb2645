"""What a script takes for granted about its values, against what they really are.

These are the checks of conditions and paths, made on the values inside a script.
"""

from collections.abc import Iterator

from tangle_lang.base.source import Span
from tangle_lang.base.types import Type
from tangle_lang.base.values import KIND_NAMES, KIND_OF
from tangle_lang.base.wording import did_you_mean, listing, near_miss, quote, suggest
from tangle_lang.checks.preconditions import when
from tangle_lang.checks.scripts.inputs import WRONG_INPUT_TYPE
from tangle_lang.checks.scripts.parsed import ParsedScript, parsed_scripts
from tangle_lang.checks.suggestions import resting_on
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.diagnostics.registry import rule_named
from tangle_lang.scripts.builtins import ARRAY_MEMBERS, OBJECT_MEMBERS, STRING_MEMBERS
from tangle_lang.scripts.records import Arrived, Assumption, Parsed
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.operands import suits
from tangle_lang.semantic.sites import Read
from tangle_lang.semantic.tree import ScriptRun


@when(ScriptRun)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report what a script assumes of its values and cannot be true."""
    for parsed in parsed_scripts(analysis, faultless=True):
        if typed := analysis.typer.typed_script(parsed.action):
            found = (_finding(analysis, parsed, each) for each in typed.assumptions)
            yield from {each.message: each for each in reversed(list(found)) if each}.values()


def _finding(analysis: Analysis, parsed: ParsedScript, assumed: Assumption) -> Diagnostic | None:
    """Report one assumption of a script, if the value's type contradicts it."""
    found = assumed.type
    if not isinstance(found, Arrived | Parsed):
        if assumed.how == "has":
            return missing_member(found, assumed, parsed)
        return _unequal(found, assumed, parsed)
    site = analysis.template_at(parsed.action, "input", *found.keys)
    if not site or not site.is_one_expression or len(site.reads) != 1:
        return None
    read = site.reads[0]
    if read.step and read.fields[-1:] in (("text",), ("finalMessage",)):
        from tangle_lang.checks.agents.answers import unasked_in_script

        return unasked_in_script(analysis, read, assumed, parsed.in_file(assumed.span))
    if not isinstance(found, Arrived) or not found.is_whole:
        return None
    if assumed.how == "orders":
        return _ordered_as_text(parsed, found, assumed.span)
    if assumed.how != "equals" or not isinstance(assumed.value, str):
        return None  # `inputs` reports text that is taken for something else.
    return _unequal_text(found.was, assumed, parsed) or _misspelt(analysis, read, assumed, parsed)


def missing_member(owner: Type, assumed: Assumption, parsed: ParsedScript) -> Diagnostic | None:
    """Report a property that a script reads and that the value never has."""
    name, kinds = assumed.value, owner.kinds - {"null"}
    if name in owner.fields or name in OBJECT_MEMBERS or name.isdigit():
        return None
    if kinds == {"object"} and owner.fields:
        meant = near_miss(name, owner.fields)
        is_proved = owner.coverage == "complete" or (meant and owner.coverage == "partial")
        if not is_proved or assumed.is_tolerant:
            return None
        advice = did_you_mean(suggest(name, owner.fields), f"it has {listing(owner.fields)}")
    elif kinds == {"array"} and name not in ARRAY_MEMBERS and not assumed.is_tolerant:
        advice = did_you_mean(suggest(name, ["length"]), "it is a list, so read an element of it")
    elif kinds == {"string"} and name not in STRING_MEMBERS and not assumed.is_tolerant:
        advice = did_you_mean(suggest(name, ["length"]), "it is text")
    else:
        return None
    message = f"this value has no {quote(name)}"
    message += resting_on(owner, lambda sure: sure.field(name) is not None)
    return rule_named("unknown_field").at(parsed.in_file(assumed.span), message, advice)


def _unequal(found: Type, assumed: Assumption, parsed: ParsedScript) -> Diagnostic | None:
    """Report a script's comparison with a constant that the value never equals."""
    value = assumed.value
    if assumed.how != "equals" or assumed.is_tolerant or suits("eq", found, value):
        return None
    if isinstance(value, str) and found.values:
        message = f"this value is never {quote(value)}"
        advice = did_you_mean(
            suggest(value, found.values), f"it can be {listing(found.values, 'or')}"
        )
    else:
        kind = KIND_NAMES[KIND_OF[type(value)]]
        message = f"this value is {found.in_words()}, so it never equals {kind}"
        advice = f"compare it with a value of type {quote(found)}"
    message += resting_on(found, lambda sure: suits("eq", sure, value))
    return rule_named("impossible_comparison").at(parsed.in_file(assumed.span), message, advice)


def _unequal_text(was: Type, assumed: Assumption, parsed: ParsedScript) -> Diagnostic | None:
    """Report a comparison that never holds of the text which an expression makes of a value."""
    kinds = was.kinds - {"null"}
    if kinds == {"boolean"}:
        was = Type(["string"], values=("true", "false"))
    elif kinds != {"string"} or was.values == ("failed",):  # An author may add a sound fallback.
        return None
    return _unequal(was, assumed, parsed)


def _misspelt(
    analysis: Analysis, read: Read, assumed: Assumption, parsed: ParsedScript
) -> Diagnostic | None:
    """Report a script's comparison with a value that its sender spells in another way."""
    if assumed.is_tolerant or read.call or not (read.path.root == "trigger" or read.step):
        return None
    from tangle_lang.checks.spellings import misspelling

    wrong = misspelling(analysis, read, assumed.value)
    if not wrong or any(f"{q}{wrong.meant}{q}" in parsed.config["source"] for q in "'\""):
        return None
    span = parsed.in_file(assumed.span)
    return rule_named("impossible_comparison").at(span, wrong.message, wrong.help)


def _ordered_as_text(parsed: ParsedScript, found: Arrived, span: Span) -> Diagnostic | None:
    """Report two inputs that are ordered as text, if one was a number or is converted elsewhere."""
    name = ".".join(map(str, ("input", *found.keys)))
    is_converted = f"Number({name})" in parsed.config["source"] and "number" in found.was.kinds
    if found.was.kinds - {"null"} != {"number"} and not is_converted:
        return None
    message = 'both sides arrive as text, so this orders them as words, and `"900" > "15900"`'
    return WRONG_INPUT_TYPE.at(parsed.in_file(span), message, "put `Number(…)` around each side")
