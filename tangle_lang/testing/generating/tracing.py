"""Runs scripts with each of their tests traced, to see which sides a case has tried."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Literal, NamedTuple

from tangle_lang.base.values import Json
from tangle_lang.diagnostics.findings import Edit, apply_edits
from tangle_lang.runtime.sandbox.jobs import Dialogue, Job, limited
from tangle_lang.runtime.sandbox.process import converse
from tangle_lang.scripts.tree import ScriptNode, Tree, arguments_of, callee_taking, member_name

_MARK = "\x1etraced "
_MOST_CALLS = 200
"""A script that asks for page after page gets the same mock for ever."""
_LONGEST_MS = 10_000
_ORDERINGS = ("<", "<=", ">", ">=")
_EQUALITIES = ("===", "!==", "==", "!=")
_SEARCHES = ("includes", "has", "startsWith", "endsWith", "test")
_FILTERS = ("filter", "find", "findLast", "findIndex", "some", "every")
_CLAMPS = {"Math.min": "<", "Math.max": ">"}

# Declarations are hoisted, so these can follow the script and leave its lines where they are.
_HELPERS = """
;var __sides, __seen;
function __side(site, at, value) {
  const one = Array.isArray(value) ? value[0] : value instanceof Date ? +value : value;
  ((__sides ??= {})[site] ??= [null, null])[at] = Object(one) === one ? null : one;
  return value;
}
function __test(site, how, value) {
  const sides = __sides?.[site] ?? [null, null];
  const holds = how == "??" ? value != null : how == "clamp" ? value === sides[0] : !!value;
  const plain = sides.map((side) => (typeof side == "bigint" ? Number(side) : side));
  const line = JSON.stringify([site, holds, ...plain]);
  const seen = ((__seen ??= {})[site + " " + holds] ??= new Set());
  if (seen.size < 6 && !seen.has(line)) seen.add(line), console.log(MARK + line);
  return value;
}
""".replace("MARK", json.dumps(_MARK))


class Probe(NamedTuple):
    """How one test came out, in a script or in a condition."""

    site: tuple[object, ...]
    holds: bool
    how: Literal["<", "<=", ">", ">=", "=", "test"] = "test"
    left: Json = None
    right: Json = None

    @property
    def distance(self) -> float | None:
        """Return how far an ordering is from its threshold."""
        left, right = map(as_number, (self.left, self.right))
        return None if self.how not in _ORDERINGS or left is None or right is None else left - right


def as_number(value: Json) -> float | None:
    """Read a number, also from text. A time counts in milliseconds."""
    from tangle_lang.base.times import instant

    if isinstance(value, str):
        if moment := instant(value) or instant(f"{value}T00:00:00Z"):
            return moment.timestamp() * 1000
        with suppress(ValueError):
            value = json.loads(value)
    return value if type(value) in (int, float) and abs(value) < 1e18 else None


def traced(job: Job) -> Dialogue:
    """Run a script as `converse` does, with its tests in the log and a limit on its calls."""
    job = job._replace(source=_Instrumented.of(job.source).text, timeout_ms=_LONGEST_MS)
    error = "RangeError: it keeps calling while each call gets the same mock"
    return limited(converse(job), _MOST_CALLS, error)


def probes_in(logs: bytes, source: str, script: object) -> Iterator[Probe]:
    """Parse the probe records out of an instrumented script's logs."""
    kinds = _Instrumented.of(source).kinds
    for line in logs.decode(errors="replace").split("\n"):
        with suppress(ValueError, IndexError):  # The log may have been cut short.
            site, holds, left, right = json.loads(line.partition(_MARK)[2])
            yield Probe((script, site), holds, kinds[site], left, right)


class _Instrumented:
    def __init__(self, source: str) -> None:
        self.kinds: list[Json] = []
        self._opening: dict[int, list[str]] = defaultdict(list)
        self._closing: dict[int, list[str]] = defaultdict(list)
        tree = Tree(source)
        for node in () if tree.raw.has_error else tree.nodes:
            if not node.is_erased:
                self._visit(node)
        places = self._opening.keys() | self._closing.keys()
        texts = {at: "".join([*reversed(self._closing[at]), *self._opening[at]]) for at in places}
        edits = (Edit((at, at), text) for at, text in texts.items())
        self.text = apply_edits(source, edits) + _HELPERS

    @staticmethod
    @lru_cache(maxsize=256)
    def of(source: str) -> "_Instrumented":
        """Return the instrumented version of a script's source."""
        return _Instrumented(source)

    def _visit(self, node: ScriptNode) -> None:
        """Add tracing to a syntax node if it compares or tests a value."""
        operator = node.operator if node.type == "binary_expression" else ""
        callee, given = node.get("function"), arguments_of(node)
        method = callee and member_name(callee)
        if operator in _ORDERINGS + _EQUALITIES:
            self._trace(node, operator if operator in _ORDERINGS else "=", *node.children)
        elif callee and callee.text in _CLAMPS and len(given) == 2 and "..." not in node.text:
            self._trace(node, _CLAMPS[callee.text], *given, test="clamp")
        elif callee and method and method.value in _SEARCHES and given:
            is_plain = "?." not in callee.text and given[0].type != "spread_element"
            self._trace(node, "=", *([callee["object"], given[0]] if is_plain else []))
        elif node.type == "switch_case":
            self._opening[node.tokens[":"][1]].append(f' __test({self._site("test")}, "", 1);')
        elif node.role == "left" and node.parent.operator == "??":
            self._trace(node, "test", test="??")
        elif _is_tested(node):
            self._trace(node, "test")

    def _site(self, kind: str) -> int:
        """Register a probe site of a kind, and return its number."""
        self.kinds.append(kind)
        return len(self.kinds) - 1

    def _trace(self, node: ScriptNode, kind: str, *sides: ScriptNode, test: str = "") -> None:
        """Wrap a test and its operands in calls that log their values."""
        site = self._site(kind)
        self._wrap(node, f' __test({site}, "{test}", ')
        for at, side in enumerate(sides):
            self._wrap(side, f" __side({site}, {at}, ")

    def _wrap(self, node: ScriptNode, call: str) -> None:
        """Schedule the insertions that wrap a node in a call."""
        self._opening[node.span[0]].append(f"{call}(")
        self._closing[node.span[1]].append("))")


def _is_tested(node: ScriptNode) -> bool:
    """Tell whether a script branches on a value that is not made of further tests."""
    if node.type == "parenthesized_expression" or node.operator in ("&&", "||", "!"):
        return False
    outer = node.outer()
    around = outer.parent
    if outer.role == "condition":
        return around.type != "for_statement"
    if around.type == "arrow_function" and outer.role == "body":
        callee = callee_taking(around)
        name = callee and member_name(callee)
        return node.type != "statement_block" and bool(name and name.value in _FILTERS)
    is_operation = around.type in ("binary_expression", "unary_expression")
    return is_operation and around.operator in ("&&", "||", "!")
