"""Boolean formulas over variables, kept as binary decision diagrams.

All formulas share one manager, since each manager has threads and reserves memory of its own. A
problem numbers its variables from 0, so the formulas of two problems must not be combined.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from operator import and_, or_
from threading import Lock

from oxidd.bcdd import BCDDFunction, BCDDManager
from oxidd.util import BooleanOperator, DDMemoryError

Formula = BCDDFunction
TooComplexError = DDMemoryError
"""Raised when the formulas need more than `MOST_NODES`."""

MOST_NODES = 1 << 23
_CACHED_RESULTS = 1 << 17
_LEAST_GARBAGE = 1 << 20

_MANAGER = BCDDManager(MOST_NODES, _CACHED_RESULTS, 1)
_LOCK = Lock()
_collect_above = _LEAST_GARBAGE

TRUE, FALSE = _MANAGER.true(), _MANAGER.false()


class Variable:
    """A number below `size`, or a flag. It has formulas once `allocate` has given it bits."""

    __slots__ = ("_equals", "bits", "size", "usual")

    def __init__(self, size: int = 2) -> None:
        self.size = size
        self.usual = 0
        """The value that `pick` prefers. It must be set before the first formula is made."""
        self.bits = range(0)
        self._equals: dict[int, Formula] = {}

    @property
    def is_set(self) -> Formula:
        """Make the formula that this flag is set."""
        return self.equals(1)

    def equals(self, value: int) -> Formula:
        """Make the formula that this variable has a value."""
        if value not in self._equals:
            code = value ^ self.usual
            self._equals[value] = all_of(
                literal(bit, bool(code >> place & 1)) for place, bit in enumerate(self.bits[::-1])
            )
        return self._equals[value]

    def among(self, values: Iterable[int]) -> Formula:
        """Make the formula that this variable has one of the values."""
        return any_of(map(self.equals, values))


class Assignment:
    """A value for each variable."""

    __slots__ = ("bits",)

    def __init__(self, bits: Sequence[bool | None]) -> None:
        self.bits = bits

    def __getitem__(self, variable: Variable) -> int:
        code = 0
        for bit in variable.bits:
            code = code << 1 | bool(self.bits[bit])
        return code ^ variable.usual

    def satisfies(self, formula: Formula) -> bool:
        """Tell whether a formula is true under this assignment."""
        return formula.eval(enumerate(map(bool, self.bits)))

    def agrees_with(self, values: Mapping[Variable, int]) -> bool:
        """Tell whether the assignment gives each of these variables the given value."""
        return all(self[variable] == value for variable, value in values.items())

    def fixing(self, bits: Sequence[int]) -> Formula:
        """Make the formula that gives some bits, in rising order, the values that they have."""
        return all_of(literal(bit, bool(self.bits[bit])) for bit in reversed(bits))


def allocate(variables: Iterable[Variable]) -> range:
    """Give variables their bits, in the order in which the diagrams will test them."""
    taken = 0
    for variable in variables:
        variable.bits = range(taken, taken := taken + (variable.size - 1).bit_length())
    with _LOCK:
        if taken > _MANAGER.num_vars():
            _MANAGER.add_vars(taken - _MANAGER.num_vars())
    return range(taken)


def literal(bit: int, value: bool) -> Formula:
    """Make the formula that a bit has a value."""
    return _MANAGER.var(bit) if value else _MANAGER.not_var(bit)


def all_of(formulas: Iterable[Formula]) -> Formula:
    """Return the conjunction of the formulas."""
    return reduce(and_, formulas, TRUE)


def any_of(formulas: Iterable[Formula]) -> Formula:
    """Return the disjunction of the formulas."""
    return reduce(or_, formulas, FALSE)


def constant(value: bool) -> Formula:
    """Return the formula that is always true or always false."""
    return TRUE if value else FALSE


def fewer_than(limit: int, formulas: Iterable[Formula]) -> Formula:
    """Make the formula that holds when fewer than `limit` of some formulas do."""
    below = [FALSE, *[TRUE] * limit]
    for formula in formulas:
        below = [FALSE, *map(formula.ite, below, below[1:])]
    return below[limit]


def exactly_one(formulas: Sequence[Formula]) -> Formula:
    """Return the formula that holds when exactly one of the formulas does."""
    return any_of(formulas) & fewer_than(2, formulas)


def having(values: Mapping[Variable, int]) -> Formula:
    """Make the formula that each variable has its given value."""
    return all_of(variable.equals(value) for variable, value in values.items())


def can_both_hold(one: Formula, other: Formula) -> bool:
    return (one & other).satisfiable()


def bits_of(variables: Iterable[Variable]) -> list[int]:
    """Return the sorted, distinct bits that encode the variables."""
    return sorted({bit for variable in variables for bit in variable.bits})


def bit_set(bits: Sequence[int]) -> Formula:
    """Make the set of some bits, in rising order, as `exists` and `exists_in_both` take it."""
    return all_of(map(_MANAGER.var, reversed(bits)))


def exists_in_both(one: Formula, other: Formula, bits: Formula) -> Formula:
    """Conjoin two formulas and forget some bits, in one pass."""
    return one.apply_exists(BooleanOperator.AND, other, bits)


def neighbour_of(counter: Variable, is_next: bool) -> dict[int, Formula]:
    """Return each bit of a counter's next or previous value, as a formula of its own bits."""
    carry, neighbour = TRUE, {}
    for bit in reversed(counter.bits):
        neighbour[bit] = literal(bit, True) ^ carry
        carry &= literal(bit, is_next)
    return neighbour


def substituted(formula: Formula, replacements: Mapping[int, Formula]) -> Formula:
    """Put formulas in the place of some bits, all at once."""
    return formula.substitute(Formula.make_substitution(replacements.items()))


def pick(formula: Formula) -> Assignment | None:
    """Find an assignment that satisfies a formula, with usual values wherever it can."""
    bits = formula.pick_cube()
    return None if bits is None else Assignment(bits)


def heaviest(formula: Formula, weights: Mapping[int, int]) -> int:
    """Find the greatest sum of the weights of the bits that one satisfying assignment sets."""
    spared = {TRUE: 0, FALSE: sum(weights.values())}

    def least_left_out(rest: Formula) -> int:
        """Return the least total weight of the bits that must be false to satisfy a formula."""
        if rest not in spared:
            bit, branches = rest.node_var(), rest.cofactors()
            assert bit is not None
            assert branches
            costs = zip(branches, (0, weights.get(bit, 0)), strict=True)
            spared[rest] = min(least_left_out(each) + cost for each, cost in costs)
        return spared[rest]

    return spared[FALSE] - least_left_out(formula)


def collect_garbage() -> None:
    """Free the nodes that no formula uses any more, if there may be many."""
    global _collect_above
    if _MANAGER.approx_num_inner_nodes() > _collect_above:
        _MANAGER.gc()
        live = _MANAGER.num_inner_nodes()
        _collect_above = min(live + max(live, _LEAST_GARBAGE), (live + MOST_NODES) // 2)
