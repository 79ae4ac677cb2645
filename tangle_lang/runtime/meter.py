"""A bound on all that one run and its children record.

Loops, fan-outs and child workflows multiply, and a value may double each round, so a small
workflow can ask for more time and memory than any machine has. Sizes are roughly bytes.
"""

from tangle_lang.base.values import Json
from tangle_lang.runtime.results import WholeRunAbortedError

MOST_IN_A_RUN = 128 * 1024**2
MOST_IN_A_TEXT = 16 * 1024**2

# What keeping and printing each of these costs, besides its text.
CALL = 1024
VISIT = 512
ROW = 128
"""An edge, a branch, an item, or a step in a child's result."""
_NODE = 16


class TooLargeError(WholeRunAbortedError):
    """A run grew past what tangle-lang keeps.

    The limit is ours and not the platform's, so it ends the parents of the run as well.
    """

    def __init__(self, message: str) -> None:
        super().__init__("RUN_TOO_LARGE", message)


class Meter:
    def __init__(self) -> None:
        self._spent = 0

    def spend(self, size: int, step: str) -> None:
        """Add to the run's data size, and raise if that passes the limit."""
        self._spent += size
        if self._spent > MOST_IN_A_RUN:
            raise TooLargeError(f"at `{step}` the run grew past the 128 MiB that tangle-lang keeps")

    def spend_on_text(self, values: list[Json], step: str) -> None:
        """Charge for values before they are written out as one text."""
        if (size := size_of(values)) > MOST_IN_A_TEXT:
            raise TooLargeError(f"a text of `{step}` grew past the 16 MiB that tangle-lang expands")
        self.spend(size, step)


def size_of(value: Json) -> int:
    """Estimate the bytes that keeping and printing a value takes."""
    if isinstance(value, str):  # a backslash doubles each time that JSON is put inside JSON
        return _NODE + len(value) + 3 * value.count("\\")
    if isinstance(value, dict):
        return _NODE + sum(map(len, value)) + sum(map(size_of, value.values()))
    if isinstance(value, list):
        return _NODE + sum(map(size_of, value))
    return _NODE
