"""Unquoted values that YAML changes silently."""

import math
import re
from collections.abc import Iterator

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.source import KeyPath
from tangle_lang.base.values import as_text
from tangle_lang.base.wording import quote
from tangle_lang.checks.preconditions import always
from tangle_lang.diagnostics.findings import Diagnostic, Rule, replace
from tangle_lang.model.markers import Matches
from tangle_lang.schema.language import SHAPE
from tangle_lang.schema.shape import shape_at
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.syntax.nodes import Node, Scalar, key_at, locate
from tangle_lang.syntax.scalars import quoted

CUT_BY_COMMENT = Rule(
    "text_cut_by_comment",
    "warning",
    "logic",
    """A `#` after a space starts a comment, so the rest of an unquoted value is lost.""",
    """
    - agent.run:
        profile: code-reviewer
        prompt: {+"+}Review PR #${trigger.number}{+"+}
    """,
)
MANGLED_NUMBER = Rule(
    "mangled_number",
    "warning",
    "logic",
    """YAML reads this as a number and changes its spelling: `+1` becomes `1`, `007` becomes `7`,
    a version `1.10` becomes `1.1`, and a long id loses its last digits.""",
    """
    - notify:
        url: https://example.com/hook
        payload: { phone: {+"+}+15550100{+"+} }
    """,
)

_HASH_AFTER_VALUE = lazy_pattern(r" #(?<=\S #)(?:[^\s#]| \$\{).*")
"""It starts with plain characters, which `re` finds far faster than a lookbehind."""
_NUMBERED = lazy_pattern(r" #\d+\b")
_OPEN_ENDED = lazy_pattern(r"(?i)\b(?:in|into|to|on|at|for|from|with|the|and|channel|tag|issue)$")
_LOOKS_LIKE_A_NAME = lazy_pattern(r"[1-9]\d?\.[1-46-9]0|\d{10}\.\d{6}")
"""A version, or a Slack `ts`. A number that ends in `.50` is likelier to be an amount."""
_AMOUNT = lazy_pattern(
    r"(?i)price|amount|cost|total|fee|rat[ei]|score|weight|budget|threshold|temperature"
)
_PHONE = lazy_pattern(r"(?i)phone|mobile|^(?:to|from|tel|sms)$")
_SPELLING_MATTERS = lazy_pattern(
    r"version|(?:^|_)(?:ts|id|tag|ref|release|timestamp)$", re.IGNORECASE
)


@always
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report unquoted values that a `#` cuts short, or that YAML respells as numbers."""
    text = analysis.source.text
    for comment in _HASH_AFTER_VALUE.finditer(text) if "#" in text else ():
        path, node = locate(analysis.root, comment.start())
        is_cut = isinstance(node, Scalar) and not node.style and node.end == comment.start()
        if is_cut and _takes_prose(analysis, path) and _reads_on(node, comment[0]):
            yield _cut_text(path, node, comment)
    for number in analysis.document.numbers:
        raw = text[number.start : number.end]
        is_plain = type(number.value) is int and len(raw) < 16 and raw == str(number.value)
        if not is_plain and raw != as_text(number.value):
            yield from _number(analysis, number, raw)


def _takes_prose(analysis: Analysis, path: KeyPath) -> bool:
    """Tell whether the value at a path is free text, with no format or fixed choices."""
    shape = shape_at(SHAPE, path)
    if not shape or path in analysis.validation.faulty:
        return False
    has_format = any(isinstance(limit, Matches) for limit in shape.limits)
    is_formal = has_format or shape.role or shape.values or shape.vocabulary
    return not is_formal and shape.kind in ("string", None)


def _reads_on(node: Node, comment: str) -> bool:
    """Tell whether a comment is plainly part of the value, as in `PR #12` or `in #deploys`.

    It may also be all of the value.
    """
    if "tangle-lang:" in comment:
        return False
    if not isinstance(node.value, str):
        return node.start == node.end
    return bool("${" in comment or _NUMBERED.match(comment) or _OPEN_ENDED.search(node.value))


def _cut_text(path: KeyPath, node: Node, comment: re.Match[str]) -> Diagnostic:
    """Report a value whose end YAML reads as a comment, with a fix that quotes it."""
    lost = comment[0].rstrip()
    end = node.end + len(lost)
    whole = quoted(node.value + lost) if node.value else " " + quoted(lost.lstrip())
    return CUT_BY_COMMENT.at(
        (node.end + 1, end),
        "YAML reads this as a comment, so the value ends before it",
        "put the whole value in quotes",
        replace((node.start, end), whole, "Add quotes", safe=False),
        path=path,
    )


def _number(analysis: Analysis, number: Scalar, raw: str) -> Iterator[Diagnostic]:
    """Report an unquoted number whose spelling changes, where text would be accepted too."""
    path, _ = locate(analysis.root, number.start)
    is_key = key_at(analysis.root, path) is number
    shape = shape_at(SHAPE, path[:-1] if is_key else path)
    if not shape:
        return
    takes_text_too = shape.is_open if is_key else shape.is_anything
    if not takes_text_too:
        return
    name, op = str(path[-1]), analysis.root.text(*path[:-1], "op")
    is_measured = bool((op and op.value.startswith(("gt", "lt"))) or _AMOUNT.search(name))
    if is_key or _is_mangled(raw, number.value, name, is_measured):
        is_phone_number = raw[0] == "+" and len(raw) > 7 and bool(_PHONE.search(name))
        fix = replace(number.span, quoted(raw), "Add quotes", safe=is_phone_number)
        arrives = as_text(number.value)
        message = f"YAML reads {quote(raw)} as a number, which arrives as {quote(arrives)}"
        yield MANGLED_NUMBER.at(number.span, message, f"write {quote(quoted(raw))}", fix)


def _is_mangled(raw: str, value: float, name: str, is_measured: bool) -> bool:
    """Tell whether reading text as a number loses something that matters.

    `0.50` and `1e3` are respelt too, but stay the numbers that they look like.
    """
    digits = re.sub(r"[eE].*|\D", "", raw).strip("0")
    if re.match(r"\+|-?0\d", raw) or len(digits) > 15 or not math.isfinite(value):
        return True
    if _LOOKS_LIKE_A_NAME.fullmatch(raw):
        return not is_measured
    return bool(_SPELLING_MATTERS.search(name))
