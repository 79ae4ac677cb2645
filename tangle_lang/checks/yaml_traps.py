"""Valid YAML that does not say what it seems to."""

import math
import re
from collections.abc import Iterator

from tangle_lang.analysis.workflow import Analysis
from tangle_lang.diagnostics import Diagnostic, Rule, replace
from tangle_lang.expressions.conditions import COMBINATORS
from tangle_lang.model.markers import Matches
from tangle_lang.model.workflow import Workflow
from tangle_lang.schema.faults import cut_by_comma
from tangle_lang.schema.shape import shape_at, shape_of
from tangle_lang.source import KeyPath
from tangle_lang.syntax.nodes import Mapping, Scalar, key_at, locate
from tangle_lang.syntax.scalars import quoted
from tangle_lang.values import Json, as_text
from tangle_lang.wording import quote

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
MISPLACED_CONTROL = Rule(
    "control_key_in_data",
    "warning",
    "logic",
    """`if`, `retry` or `onError` is indented into an open map such as `payload` or `input`. It is
    sent along as data, and the step runs unguarded.""",
    """
    - notify:
        url: https://example.com/hook
        payload:
          text: Shipped
      [-    -]if: { path: trigger.shipped, op: truthy }
    """,
)
ACCIDENTAL_KEY = Rule(
    "accidental_key",
    "warning",
    "logic",
    """An open map has a key that YAML made by accident: `<<`, which the platform does not merge,
    `a:1` with no space after the colon, or the words after a comma in unquoted text.""",
    """
    - notify:
        url: https://example.com/hook
        payload: { text: {+"+}Hello, world{+"+} }
    """,
)
NOT_EXPANDED = Rule(
    "not_expanded",
    "warning",
    "logic",
    """This looks like an expression, but it stays as it is. Only `${…}` in the string values of an
    action's config is expanded: not in keys, not in `name`, and not in the `value` of an `if` or a
    `when`. `{{ … }}` is plain text everywhere.""",
    """
    - agent.run: { profile: writer, prompt: "Sum up [-{{ trigger.brief }}-]{+${trigger.brief}+}" }
    """,
)

_HASH_AFTER_VALUE = re.compile(r"(?<=\S) #(?:[^\s#]| \$\{).*")
_SURELY_TEXT = re.compile(r" #(?: ?\$\{|\d+\b)")
_SPELLING_MATTERS = re.compile(
    r"version|(?:^|_)(?:ts|id|tag|ref|release|timestamp)$", re.IGNORECASE
)
_MUSTACHE = re.compile(r"(?<!\$)\{\{ *((?:trigger|steps)[.\[][^{}\n]{0,200}?) *\}\}")


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    text = analysis.source.text
    if "#" in text:
        yield from _cut_texts(analysis)
    for number in analysis.document.numbers:
        if not (raw := text[number.start : number.end]).isdigit() or raw[0] == "0" or len(raw) > 15:
            yield from _number(analysis, number, raw)
    for path, mapping, shape in analysis.validation.open_maps:
        if isinstance(mapping, Mapping) and (shape.kind or path[0] == "do"):
            yield from _open_map(analysis, path, mapping)
    for path, node, _ in analysis.unexpanded:
        if isinstance(node, Scalar) and (path == ("name",) or "value" in path):
            advice = "write the value itself; to compare two paths, use a `script.run`"
            yield NOT_EXPANDED.at(node.span, "`${…}` is not expanded here", advice)
    if "{{" in text:
        yield from _mustaches(analysis)


def _cut_texts(analysis: Analysis) -> Iterator[Diagnostic]:
    source = analysis.source
    for found in _HASH_AFTER_VALUE.finditer(source.text):
        path, node = locate(analysis.root, found.start())
        if (
            isinstance(node, Scalar)
            and not node.style
            and node.end == found.start()
            and _takes_prose(analysis, path, node)
        ):
            is_sure = node.start == node.end or _SURELY_TEXT.match(found[0])
            if "tangle-lang:" in found[0] or not (is_sure or _reads_on(node.value, found[0])):
                continue
            span = (found.start() + 1, found.start() + len(found[0].rstrip()))
            whole = quoted(f"{node.value or ''} {source[span]}".lstrip())
            fix = replace(
                (node.start, span[1]),
                " " * (node.start == node.end) + whole,
                "Add quotes",
                safe=False,
            )
            yield CUT_BY_COMMENT.at(
                span,
                "YAML reads this as a comment, so the value ends before it",
                "put the whole value in quotes",
                fix,
            )


def _takes_prose(analysis: Analysis, path: KeyPath, node: Scalar) -> bool:
    shape = shape_at(shape_of(Workflow), path)
    if (
        not shape
        or path in analysis.validation.faulty
        or not (isinstance(node.value, str) or node.start == node.end)
    ):
        return False
    is_formal = (
        shape.role
        or shape.values
        or shape.vocabulary
        or any(isinstance(each, Matches) for each in shape.limits)
    )
    return not is_formal and shape.kind in ("string", None)


def _reads_on(value: str, comment: str) -> bool:
    """Whether a `#word` is part of a sentence, as in `Post it in #deploys`."""
    return "${" in comment or bool(
        re.search(r"\b(?:in|to|on|at|for|from|with|the|channel|and)$", value, re.IGNORECASE)
    )


def _number(analysis: Analysis, number: Scalar, raw: str) -> Iterator[Diagnostic]:
    becomes = as_text(number.value)
    if raw == becomes:
        return
    path, _ = locate(analysis.root, number.start)
    is_key = key_at(analysis.root, path) is number
    shape = shape_at(shape_of(Workflow), path[:-1] if is_key else path)
    if not shape or not (shape.is_open if is_key else shape.kind is None and not shape.options):
        return
    if is_key or _is_mangled(raw, number.value, path):
        fix = replace(number.span, quoted(raw), "Add quotes", safe=is_key or raw[0] == "+")
        message = f"YAML reads {quote(raw)} as a number, which arrives as {quote(becomes)}"
        yield MANGLED_NUMBER.at(number.span, message, f"write {quote(quoted(raw))}", fix)


def _is_mangled(raw: str, value: float, path: KeyPath) -> bool:
    """`0.50` and `1e3` are respelt too, but stay the numbers that they look like."""
    digits = re.sub(r"[eE].*|\D", "", raw).strip("0")
    if re.match(r"\+|-?0\d", raw) or len(digits) > 15 or not math.isfinite(value):
        return True
    return bool(re.fullmatch(r"\d{10}\.\d{6}", raw) or _SPELLING_MATTERS.search(str(path[-1])))


def _open_map(analysis: Analysis, path: KeyPath, mapping: Mapping) -> Iterator[Diagnostic]:
    for name, key in mapping.keys.items():
        value = mapping.entries[name]
        if name in ("if", "retry", "onError") and _is_control(name, value.value):
            owner = next(each for each in reversed(path) if isinstance(each, str))
            message = f"this `{name}` is inside {quote(owner)}, so it is only data"
            yield MISPLACED_CONTROL.at(key.span, message, "line it up with the action's kind")
        elif name == "<<" and not key.style and (*path, name) not in analysis.validation.faulty:
            message = "the platform does not merge mappings, so `<<` is sent as a key"
            yield ACCIDENTAL_KEY.at(key.span, message, "repeat the keys, or alias the whole value")
        elif "${" in name:
            yield NOT_EXPANDED.at(
                key.span, "`${…}` is not expanded in a key", "move it into the value"
            )
        elif (
            value.start == value.end
            and (*path, name) not in analysis.validation.faulty
            and (cut := cut_by_comma(analysis.source, mapping, name))
        ):
            yield ACCIDENTAL_KEY.at(key.span, *cut)


def _is_control(name: str, value: Json) -> bool:
    if name == "onError" and value in ("continue", "fail"):
        return True
    marks = {"if": ("path", *COMBINATORS), "retry": ("maxAttempts",), "onError": ("do",)}[name]
    return isinstance(value, dict) and any(mark in value for mark in marks)


def _mustaches(analysis: Analysis) -> Iterator[Diagnostic]:
    for found in _MUSTACHE.finditer(analysis.source.text):
        path, node = locate(analysis.root, found.start())
        in_text = isinstance(node, Scalar) and found.end() <= node.end
        if in_text and analysis.scope_at(path).place == "config" and path[-1] != "source":
            meant = "${" + found[1] + "}"
            fix = replace(found.span(), meant, f"Write {quote(meant)}", safe=False)
            yield NOT_EXPANDED.at(
                found.span(), "`{{ … }}` is plain text", f"write {quote(meant)}", fix
            )
