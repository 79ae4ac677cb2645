"""Arithmetic on times in a script that mixes seconds with milliseconds."""

from collections.abc import Iterator
from math import prod
from typing import NamedTuple

from tangle_lang.catalog.event_facts import event_facts
from tangle_lang.catalog.keys import words
from tangle_lang.checks.scripts.code import MethodCall, ScriptCode, is_call_of, script_codes
from tangle_lang.checks.scripts.keys import may_be_equal
from tangle_lang.checks.scripts.state_calls import state_calls
from tangle_lang.diagnostics.findings import Diagnostic, Rule
from tangle_lang.expressions.tree import Path
from tangle_lang.scripts.tree import ScriptNode, arguments_of
from tangle_lang.semantic.analysis import Analysis

MIXED_UNITS = Rule(
    "mixed_time_units",
    "warning",
    "logic",
    """A script adds, compares or divides a time in milliseconds and one in seconds. `Date` counts
    milliseconds, so a week is `7 * 24 * 60 * 60 * 1000`. Units are followed through constants,
    `input` and the state. Slack and Stripe send times in seconds, and GitHub as text.""",
    """
    - script.run:
        source: |
          export default () => ({ since: new Date(Date.now() - 24 * 60 * 60{+ * 1000+}) });
    """,
)

_MS, _SECONDS = "milliseconds", "seconds"
_MEETING = ("+", "-", "<", "<=", ">", ">=")
_ROUNDING = ("Math.floor", "Math.round", "Math.ceil", "Math.trunc", "Math.abs")
_NAMED = {"ms": _MS, "millis": _MS, "seconds": _SECONDS, "secs": _SECONDS, "sec": _SECONDS}
_DEEPEST = 24


class _Time(NamedTuple):
    unit: str
    is_measured: bool
    """Whether it comes from a clock. If not, its unit is that which its factors or name suggest."""


def findings(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report each place where a time from a clock meets one in another unit."""
    units = _Units(analysis)
    for code in script_codes(analysis, "Date"):
        for node, message, advice in [*_mixed(code, units)][:1]:
            yield code.report(MIXED_UNITS, node, message, advice)


def _mixed(code: ScriptCode, units: "_Units") -> Iterator[tuple[ScriptNode, str, str]]:
    """Yield the place, the message and the help for each mix of units in one script."""
    for node in code.tree.all("binary_expression"):
        if node.operator not in (*_MEETING, "/"):
            continue
        left, right = units.of(code, node["left"]), units.of(code, node["right"])
        for side, other in (("left", right), ("right", left)) if node.operator != "+" else ():
            if other and other.is_measured and _is_date_text(code, node[side]):
                message = "this is a date as text, which is no number of milliseconds"
                yield node[side], message, "put `Date.parse(…)` around it"
        if not (left and right and left.unit != right.unit):
            continue
        if node.operator == "/":
            is_whole = (
                node.outer().parent.operator not in ("*", "/") and "1000" not in code.tree.code
            )
            if not (left.is_measured and (is_whole or left.unit == _SECONDS)):
                continue
        if left.is_measured or right.is_measured:
            odd, kept = ("right", left) if left.is_measured else ("left", right)
            unit = _SECONDS if kept.unit == _MS else _MS
            advice = "multiply it by 1000" if unit == _SECONDS else "divide it by 1000"
            yield node[odd], f"this is in {unit}, and the other side is in {kept.unit}", advice
    for node in code.tree.all("new_expression"):
        given = arguments_of(node) if node["constructor"].text == "Date" else []
        if len(given) == 1 and units.of(code, given[0]) == _Time(_SECONDS, True):
            yield (
                given[0],
                "this is in seconds, and `Date` takes milliseconds",
                "multiply it by 1000",
            )


def _is_date_text(code: ScriptCode, written: ScriptNode) -> bool:
    """Tell whether a value is a date as JSON has it: by its making, or by its name and type."""
    node = code.origin(written, loosely=True)
    if was := code.arriving(node):
        return was.kinds - {"null"} == {"string"} and words(code.passed(node))[-1:] == ["at"]
    if node.type != "member_expression":
        return bool(MethodCall.of(node, "toISOString"))
    name = node["property"].text
    fields = (e for e in code.tree.all("property_signature") if e["name"].text == name)
    declared = {each.children[-1].text.lstrip(": ") for each in fields}
    is_sent_so = name.endswith("_at") and any(
        each.path.partition(".")[0] in event_facts().dates_as_text
        for each in code.parsed.script.tool_calls
    )
    return (
        words(name)[-1:] == ["at"]
        and (declared == {"string"} or (is_sent_so and not declared))
        and code.passed(node) is None
    )


class _Units:
    """The units of the times in a workflow's scripts."""

    def __init__(self, analysis: Analysis) -> None:
        self._state = state_calls(analysis)
        self._known: dict[tuple[object, ScriptNode], _Time | None] = {}
        self._depth = 0

    def of(self, code: ScriptCode, written: ScriptNode) -> _Time | None:
        """Return the unit of an expression, or None if it is unknown or no time."""
        node = code.origin(written, loosely=True)
        key = code.action, node
        if key not in self._known and self._depth < _DEEPEST:
            self._known[key] = None  # It may be defined by itself.
            self._depth += 1
            self._known[key] = self._worked_out(code, node)
            self._depth -= 1
        return self._known.get(key)

    def _worked_out(self, code: ScriptCode, node: ScriptNode) -> _Time | None:
        """Infer whether an expression is a time in seconds or milliseconds, or return None."""
        is_a_date = node.type == "new_expression" and node["constructor"].text == "Date"
        is_called = node.type == "call_expression" and node["function"].text in (
            "Date.now",
            "Date.parse",
        )
        if is_a_date or is_called or MethodCall.of(node, "getTime"):
            return _Time(_MS, True)
        if _is_sent_in_seconds(code, node):
            return _Time(_SECONDS, True)
        if is_call_of(node, *_ROUNDING):
            return self.of(code, arguments_of(node)[0])
        if node.type == "binary_expression" and node.operator in ("+", "-"):
            sides = [each for side in ("left", "right") if (each := self.of(code, node[side]))]
            if len({each.unit for each in sides}) != 1 or code.type_of(node).kinds == {"string"}:
                return None
            return _Time(sides[0].unit, any(each.is_measured for each in sides))
        return self._stored(code, node) or self._of_product(code, node)

    def _stored(self, code: ScriptCode, node: ScriptNode) -> _Time | None:
        """Return the unit of a value of `state.get`, if all that is stored there has one."""
        for read in (each for each in self._state if each.node is node and each.function == "get"):
            writes = (each for each in self._state if each.function in ("set", "cas"))
            own = (each for each in writes if may_be_equal(read.key, each.key))
            found = {self.of(each.code, each.arguments[-1]) for each in own}
            return found.pop() if len(found) == 1 else None
        return None

    def _of_product(self, code: ScriptCode, node: ScriptNode) -> _Time | None:
        """Return the unit of a converted time, or the one that a product's numbers suggest."""
        above, below = _factors(code, node)
        numbers = [each for each in map(code.number, above) if each is not None]
        divisors = [code.number(each) for each in below]
        others = [each for each in above if code.number(each) is None]
        if None in divisors or 0 in divisors or len(others) > 1:
            return None
        scale = prod(numbers) / prod(filter(None, divisors))
        base = others and (_named(others[0]) if others[0] is node else self.of(code, others[0]))
        if base:
            units = {1: base.unit, 1000 if base.unit == _SECONDS else 0.001: _other(base.unit)}
            return _Time(units[scale], base.is_measured) if scale in units else None
        unit = None if below else _unit_of_factors(numbers, len(above) > 1)
        return _Time(unit, False) if unit else _named(node)


def _is_sent_in_seconds(code: ScriptCode, node: ScriptNode) -> bool:
    """Tell whether an input is a field that the trigger's provider counts in seconds."""
    match code.passed_parts(node):
        case [Path(root="trigger", segments=(*_, str(field)))]:
            table, triggers = event_facts().epoch_seconds, code.analysis.program.on
            return all(field in table.get(each.provider or "", ()) for each in triggers)
    return False


def _other(unit: str) -> str:
    """Return milliseconds for seconds, and seconds for milliseconds."""
    return _MS if unit == _SECONDS else _SECONDS


def _named(node: ScriptNode) -> _Time | None:
    """Return the unit that a field's name ends in, as `input.ttlSeconds` does."""
    named = words(node["property"].text) if node.type == "member_expression" else []
    unit = _NAMED.get(named[-1]) if named else None
    return _Time(unit, False) if unit else None


def _factors(code: ScriptCode, node: ScriptNode) -> tuple[list[ScriptNode], list[ScriptNode]]:
    """Split a chain of `*` and `/` into what multiplies and what divides."""
    found: tuple[list[ScriptNode], list[ScriptNode]] = [], []
    pending = [(node, False)]
    for at, (each, divides) in enumerate(pending):  # The list grows on the way.
        made = code.origin(each, loosely=True)
        if made.type == "binary_expression" and made.operator in ("*", "/") and at < _DEEPEST:
            pending += (made["left"], divides), (made["right"], divides != (made.operator == "/"))
        else:
            found[divides].append(made)
    return found


def _unit_of_factors(numbers: list[float], is_a_product: bool) -> str | None:
    """Return the unit of a length of time with these factors, such as 24, 60 and 60."""
    if (is_a_product and 1000 in numbers) or any(n and n % 60_000 == 0 for n in numbers):
        return _MS
    if any(each % 500 == 0 and each % 86_400 for each in numbers):
        return None
    is_hours = any(each and each % 3600 == 0 for each in numbers)
    return _SECONDS if is_hours or (is_a_product and 60 in numbers) else None
