"""Words for an expression that does not parse."""

import re
from typing import NamedTuple

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.source import Span
from tangle_lang.base.wording import listing, quote
from tangle_lang.diagnostics.findings import Edit
from tangle_lang.expressions.tree import Segment, accessor

_DOTTED_KEY = lazy_pattern(r"\.([\w$]+(?:[-:][\w$]+)*)")
_SINGLE_QUOTED = lazy_pattern(r"\[?\s*('([^'\"\\]*)')")
_BARE_KEY = lazy_pattern(r"\[\s*([^\W\d][\w-]*|\*)\s*\]")
_OPERATOR = lazy_pattern(r"\|\||\?\?|&&|[=!<>]=*|[-+*/%?:|]")
_WORD = lazy_pattern(r"[\w$]+|.", re.DOTALL)


class ExpressionFault(NamedTuple):
    """What is wrong with an expression.

    Its spans count from the start of the text that was parsed.
    """

    span: Span
    message: str
    help: str
    edit: Edit | None = None
    """A rewrite that has only one possible meaning."""
    guesses: tuple[Edit, ...] = ()
    """Rewrites of which the author must choose one, the likeliest first."""

    def moved(self, by: int) -> "ExpressionFault":
        """Return the fault with all of its spans shifted by an offset."""

        def shift(edit: Edit) -> Edit:
            """Move an edit's span by the offset."""
            return Edit((edit.span[0] + by, edit.span[1] + by), edit.text)

        span = self.span[0] + by, self.span[1] + by
        edit, guesses = self.edit and shift(self.edit), tuple(map(shift, self.guesses))
        return self._replace(span=span, edit=edit, guesses=guesses)


def explain(text: str, at: int) -> ExpressionFault:
    """Say why `text` stops being an expression at index `at`."""
    if not text.strip():
        return ExpressionFault(
            (0, len(text)), "the expression is empty", "write a path, such as `trigger.x`"
        )
    if at >= len(text):
        last = len(text.rstrip())
        return ExpressionFault(
            (last - 1, last), "the call is never closed", "end its arguments with `)`"
        )
    if fault := _unquoted_key(text, at) or _wrong_quotes(text, at):
        return fault
    if found := _OPERATOR.match(text, at):
        return _operator(found)
    word = _WORD.match(text, at)
    span = word.span() if word else (at, at + 1)
    if text[at] == ".":
        return ExpressionFault(
            span, "a name must follow this dot", "finish the path, or remove the dot"
        )
    if text.count('"', at) == 1 and text[at] == '"':
        return ExpressionFault(span, "this quote is never closed", 'end the text with `"`')
    if text[at] == "[":
        return ExpressionFault(
            span, "these brackets hold no index or key", 'write `[0]`, `["key"]` or `[]`'
        )
    if not text[:at].strip() and (text[at] == '"' or text[at].isdigit()):
        message = "an expression starts with a path or a function, never with a literal"
        return ExpressionFault(span, message, "write the literal outside the `${…}`")
    advice = "an expression is a path, or one function of a path; compute more in a `script.run`"
    return ExpressionFault(span, f"{quote(text[span[0] : span[1]])} does not belong here", advice)


def _unquoted_key(text: str, at: int) -> ExpressionFault | None:
    """Explain a key that needs brackets, as in `steps.my-id` or `items.0`."""
    found = _DOTTED_KEY.match(text, max(0, text.rfind(".", 0, at + 1)))
    if not found or found.end() <= at:
        return None
    key = found[1]
    # `total-discount` may be a subtraction, and `codes.404` a key or an index.
    is_number = key.isdecimal() and len(key) < 10
    readings: list[Segment] = [int(key), key] if is_number else [key]
    edits = tuple(Edit(found.span(), accessor(each)) for each in readings)
    message = f"{quote(key)} cannot follow a dot"
    if _names_step(text[: found.start()], key):
        return ExpressionFault(found.span(1), message, f"write {quote(edits[0].text)}", edits[0])
    advice = f"write {listing((edit.text for edit in edits), 'or')}"
    if "-" in key:
        advice += " for a key; expressions cannot subtract"
    return ExpressionFault(found.span(1), message, advice, guesses=edits)


def _names_step(before: str, key: str) -> bool:
    """Tell whether a key stands right after `steps` or `history`, where it can only be a step's."""
    is_after_root = re.search(r"(?:^|[\s(,])(?:steps|history)$", before)
    # Default ids count from 1 and indices from 0, so only `steps.0` is sure to be an index.
    return bool(is_after_root) and (key == "0" or not key.isdecimal())


def _wrong_quotes(text: str, at: int) -> ExpressionFault | None:
    """Explain single quotes, `[*]`, or an unquoted key in brackets."""
    if found := _SINGLE_QUOTED.match(text, at):
        edit = Edit(found.span(1), f'"{found[2]}"')
        message = "text in an expression takes double quotes"
        return ExpressionFault(edit.span, message, f"write {quote(edit.text)}", edit)
    if found := _BARE_KEY.match(text, at):
        if found[1] == "*":
            edit = Edit(found.span(), "[]")
            return ExpressionFault(edit.span, "a projection is `[]`", "write `[]`", edit)
        message = "brackets hold a number or a quoted key, never a variable"
        return ExpressionFault(found.span(1), message, f'for a key, write `["{found[1]}"]`')
    return None


def _operator(found: re.Match[str]) -> ExpressionFault:
    """Explain an operator, of which expressions have none."""
    if found[0] in ("||", "??"):
        advice = "for a fallback, write `default(path, fallback)`"
    elif found[0] in "+-*/%":
        advice = "compute the value in a `script.run`, and read its output"
    else:
        advice = "test values with a step's `if`, or compute them in a `script.run`"
    return ExpressionFault(
        found.span(), f"expressions have no operators, such as {quote(found[0])}", advice
    )
