"""A script as the module that TypeScript reads, and the way between the two and the YAML."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property

from tangle_lang.base.source import KeyPath, Span
from tangle_lang.base.values import Json
from tangle_lang.checks.scripts.parsed import ParsedScript
from tangle_lang.diagnostics.findings import Edit, apply_edits
from tangle_lang.expressions.templates import holes_in
from tangle_lang.scripts.modules import Module
from tangle_lang.scripts.scopes import Scopes
from tangle_lang.scripts.tree import HOLE, ScriptNode, Tree, parameters_of
from tangle_lang.typescript.declarations import input_type

_ENTRY = re.compile(r"\bexport\s+default\b|\bfunction\s+run\b|\b(?:const|let)\s+run\b")
_DANGLING_DOT = re.compile(r"\.(?=\s*(?:[)\]},;]|\Z))")
_UNSENDABLE = re.compile("[\0\ud800-\udfff\ufeff]")


class ScriptModule:
    """A script as a TypeScript module.

    `code` is the script with a name for each `${…}`, and `text` also has its input's type. Spans
    count characters of `code`, and positions are the protocol's, in `text`.
    """

    def __init__(self, parsed: ParsedScript, mistyped: Sequence[KeyPath] = ()) -> None:
        """Build the module.

        `mistyped` are the parts of the input that have a finding, and so get no type.
        """
        self.parsed = parsed
        written: str = parsed.node.value
        holes = [(each.start, each.end) for each in holes_in(written) if each.expression]
        named = (Edit(span, HOLE * (span[1] - span[0])) for span in holes)
        self.code = _UNSENDABLE.sub(" ", apply_edits(written, named))
        self.tree = Tree(self.code)
        passed = input_type(parsed.config.get("input"), [*mistyped, *self._changed_inputs()])
        self.parameter = self._parameter()
        self._additions = _typing(self.parameter, passed) if self.parameter else []
        self.text = apply_edits(self.code, self._additions)
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", self.text))]

    @cached_property
    def scopes(self) -> Scopes:
        """Return the script's scopes. Only a script that parses has them."""
        return Scopes(self.tree)

    def offset_of(self, in_file: int) -> int:
        """Return the place in the script that a cursor in the YAML is at."""
        places = range(len(self.code) + 1)
        after = bisect_left(places, in_file, key=lambda at: self.parsed.in_file((at, at))[0])
        is_past = after > len(self.code) or self.parsed.in_file((after, after))[0] > in_file
        return max(0, after - is_past)

    def position(self, offset: int) -> dict[str, int]:
        """Convert an offset in `code` to the protocol's position in `text`."""
        offset += sum(len(text) for span, text in self._additions if span[0] < offset)
        line = bisect_right(self._line_starts, offset) - 1
        before = self.text[self._line_starts[line] : offset]
        return {"line": line, "character": len(before.encode("utf-16-le")) // 2}

    def span(self, range_: Json) -> Span:
        """Convert the protocol's range to a span of `code`.

        What was added to the script shrinks to the place where it was.
        """
        return self._offset(range_["start"]), self._offset(range_["end"])

    def _offset(self, position: Json) -> int:
        """Convert the protocol's position in `text` to an offset in `code`."""
        start = self._line_starts[min(position["line"], len(self._line_starts) - 1)]
        width = position["character"]
        units = self.text[start : start + width].encode("utf-16-le")[: 2 * width]
        offset: int = start + len(units.decode("utf-16-le", "ignore"))
        for (at, _), text in self._additions:
            offset = max(at, offset - len(text)) if offset > at else offset
        return offset

    def _parameter(self) -> ScriptNode | None:
        """Find the entry point's first parameter, also in a script that is being typed."""
        if self.parsed.script.is_parsed:
            function = Module(self.tree, self.scopes).entry_point()
            return next(iter(parameters_of(function)), None) if function else None
        entry = _ENTRY.search(self.code)
        nodes = Tree(_DANGLING_DOT.sub(" ", self.code)).nodes
        later = (each for each in nodes if entry and each.span[0] >= entry.end())
        for node in later:
            if node.type == "formal_parameters":
                return next(iter(node.children), None)
            if node.role == "parameter":
                return node
        return None

    def _changed_inputs(self) -> Iterator[KeyPath]:
        """Yield the parts of the input that the script replaces, or adds unknown keys to."""
        changed = {use.path for use in self.parsed.script.input_uses if use.how == "changed"}
        yield from _paths_among(self.parsed.config.get("input"), changed) if changed else ()


def _paths_among(
    value: Json, wanted: set[tuple[str | None, ...]], path: KeyPath = ()
) -> Iterator[KeyPath]:
    """Yield the paths in a value that are wanted, where None stands for any index."""
    if tuple(key if isinstance(key, str) else None for key in path) in wanted:
        yield path
    elif isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _paths_among(part, wanted, (*path, key))


def _typing(parameter: ScriptNode, passed: str) -> list[Edit]:
    """List the insertions that give a parameter the type of what is passed."""

    def at(offset: int, text: str) -> Edit:
        """Build an edit that inserts text at an offset."""
        return Edit((offset, offset), text)

    start, end = parameter.span
    pattern, annotation = parameter.get("pattern"), parameter.get("type")
    if parameter.type == "identifier":
        return [at(start, "("), at(end, f": {passed})")]
    if not pattern or pattern.type == "rest_pattern":
        return []
    if not annotation:
        return [at(parameter.tokens.get("?", pattern.span)[1], f": {passed}")]
    return [at(annotation.span[0] + 1, f" __Arrived<{passed},"), at(annotation.span[1], ">")]
