"""Loads TOML as nodes with their places in the text, which no TOML library keeps."""

import re
import tomllib
from collections import Counter, deque

from tangle_lang.base.source import KeyPath, Span
from tangle_lang.base.values import KIND_OF, Json
from tangle_lang.syntax.nodes import Mapping, Node, Scalar, Sequence

_DEEPEST = 8
_TOKEN = re.compile(
    r"""(?P<comment>\#[^\n]*)
    | "{3}(?:[^\\]|\\.)*?"{3,5} | '{3}.*?'{3,5} | "(?:[^"\\]|\\.)*" | '[^']*'
    | [\w:+-]+ | [^ \t\r]""",
    re.VERBOSE | re.DOTALL,
)


def load_toml(text: str) -> Node:
    """Parse TOML into nodes. It raises as tomllib does, and `RecursionError` if too deep."""
    value = tomllib.loads(text)
    return _Places(text).node(value, ())


class _Places:
    """The span of each key and value of a text, which must be valid TOML."""

    def __init__(self, text: str) -> None:
        self._tokens = deque(each for each in _TOKEN.finditer(f"{text}\n") if not each["comment"])
        self._keys: dict[KeyPath, Span] = {}
        self._values: dict[KeyPath, Span] = {(): (0, 0)}
        self._lengths: Counter[KeyPath] = Counter()
        """The number of tables so far in each array of tables."""
        table: KeyPath = ()
        while self._tokens:
            if self._take("["):
                table = self._read_header()
            elif not self._take("\n"):
                self._read_entry(table)

    def node(self, value: Json, path: KeyPath) -> Node:
        """Turn the parsed value at a path into a node."""
        if len(path) > _DEEPEST:
            raise RecursionError
        start, end = self._values[path]
        if isinstance(value, dict):
            table = Mapping(start, False)
            for name, part in value.items():
                table.keys[name] = Scalar(*self._keys[*path, name], name, "", False)
                table.entries[name] = child = self.node(part, (*path, name))
                table.value[name], end = child.value, max(end, child.end)
            table.end = end
            return table
        if isinstance(value, list):
            array = Sequence(start, False)
            array.items += (self.node(part, (*path, at)) for at, part in enumerate(value))
            array.value += (each.value for each in array.items)
            array.end = max([end, *(each.end for each in array.items)])
            return array
        known = value if type(value) in KIND_OF else None  # a date is of no use to any setting
        return Scalar(start, end, known, '"' if isinstance(value, str) else "", True)

    def _read_header(self) -> KeyPath:
        """Read `[table]` or `[[table]]` after its first bracket, and return the table's path."""
        is_array = self._take("[")
        start = self._tokens[0].start()
        path = self._read_key(())
        if is_array:
            self._lengths[path] += 1
            path = self._latest(path)
            self._values[path] = start, self._tokens.popleft().start()
        self._take("]")
        return path

    def _read_entry(self, table: KeyPath) -> None:
        """Read `key = value` in a table."""
        path = self._read_key(table)
        self._take("=")
        self._read_value(path)

    def _read_key(self, table: KeyPath) -> KeyPath:
        """Read a key that may be dotted, and return its path."""
        token = self._tokens.popleft()
        is_quoted = token[0][0] in "\"'"
        path = (*table, tomllib.loads(f"key = {token[0]}")["key"] if is_quoted else token[0])
        self._keys.setdefault(path, (token.start() + is_quoted, token.end() - is_quoted))
        self._values.setdefault(path, token.span())  # a table with no braces starts at its name
        return self._read_key(self._latest(path)) if self._take(".") else path

    def _read_value(self, path: KeyPath) -> None:
        """Read a value, with all that it holds."""
        first = last = self._tokens.popleft()
        if first[0] in ("[", "{"):
            count = 0
            while self._tokens[0][0] not in ("]", "}"):
                if self._take(",") or self._take("\n"):
                    continue
                if first[0] == "{":
                    self._read_entry(path)
                else:
                    self._read_value((*path, count))
                    count += 1
            last = self._tokens.popleft()
        while self._tokens[0][0] not in (",", "]", "}", "\n"):  # a float or a date has parts
            last = self._tokens.popleft()
        self._values[path] = first.start(), last.end()

    def _latest(self, path: KeyPath) -> KeyPath:
        """Go on to the last table so far, if a path leads to an array of tables."""
        return (*path, self._lengths[path] - 1) if path in self._lengths else path

    def _take(self, text: str) -> bool:
        """Pass over the next token if it is this text, and tell whether it was."""
        return self._tokens[0][0] == text and bool(self._tokens.popleft())
