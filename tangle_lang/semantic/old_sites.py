"""The places where a workflow reads data: templates, bare paths and conditions."""

from collections.abc import Iterator
from typing import NamedTuple

from tangle_lang.base.source import KeyPath, Source, Span
from tangle_lang.base.values import Json
from tangle_lang.diagnostics.findings import Edit, Fix
from tangle_lang.expressions.templates import Hole
from tangle_lang.expressions.tree import Call, Path
from tangle_lang.semantic.old_scope import Scope
from tangle_lang.semantic.outline import Step
from tangle_lang.semantic.typer import Resolution
from tangle_lang.syntax.editing import edit_value
from tangle_lang.syntax.nodes import Mapping, Node, Scalar
from tangle_lang.syntax.offsets import span_in


class Site:
    """A string that is a template, or else a bare path, which counts as one hole."""

    __slots__ = ("holes", "is_bare", "node", "path", "reads", "scope", "source")

    def __init__(
        self,
        source: Source,
        path: KeyPath,
        node: Scalar,
        scope: Scope,
        holes: list[Hole],
        is_bare: bool,
    ) -> None:
        self.source = source
        self.path = path
        self.node = node
        self.scope = scope
        self.holes = holes
        self.is_bare = is_bare
        self.reads: list[Read] = []

    @property
    def keys(self) -> KeyPath:
        """Its path inside its action's config."""
        return self.path[len(self.scope.action.path) + 1 :] if self.scope.action else ()

    @property
    def is_script(self) -> bool:
        return self.path[-2:] == ("script.run", "source")

    def span(self, within: Span, offset: int = 0) -> Span:
        """Where a span of the string's value, moved by `offset`, is in the file."""
        return span_in(self.source, self.node, within[0] + offset, within[1] + offset)

    def fix(self, title: str, *changes: Edit, safe: bool) -> Fix:
        """A fix from changes to the string's value."""
        return Fix(title, edit_value(self.source, self.node, changes), safe)


class Read(NamedTuple):
    """One path that a site reads."""

    site: Site
    path: Path
    offset: int
    """Where the path's spans count from, in the string's value."""
    call: Call | None
    """The function that it is an argument of."""
    step: Step | None
    """The step that it reads, if that exists."""
    resolution: Resolution

    @property
    def span(self) -> Span:
        return self.site.span(self.path.span, self.offset)

    @property
    def root_span(self) -> Span:
        return self.site.span(self.path.spans[0], self.offset)

    @property
    def fields(self) -> tuple[str | int | None, ...]:
        """The segments that follow the step, and for `history` the visit."""
        return self.path.segments[2 if self.path.root == "history" else 1 :]

    @property
    def first_field(self) -> int | None:
        """The position of `fields` among the segments, if it reads a step."""
        return len(self.path.segments) - len(self.fields) if self.step else None

    @property
    def function(self) -> str | None:
        return self.call.name if self.call else None

    def segment_span(self, position: int) -> Span:
        """Of a segment's name, without its dot, brackets or quotes."""
        start, end = self.path.spans[position + 1]
        written = self.site.node.value[start + self.offset : end + self.offset]
        if written.startswith("."):
            start += 1
        elif written.strip('[] "'):
            marks = '[] "' if isinstance(self.path.segments[position], str) else "[] "
            start, end = end - len(written.lstrip(marks)), start + len(written.rstrip(marks))
        return self.site.span((start, end), self.offset)

    def edit(self, first: int, last: int, text: str) -> Edit:
        """A change to the value that puts `text` in place of segments `first` up to `last`."""
        start = self.path.spans[first][1] + self.offset
        return Edit((start, self.path.spans[last][1] + self.offset), text)


class Test(NamedTuple):
    """One comparison of a condition."""

    node: Mapping
    read: Read | None
    """None when its path does not parse."""
    op: str
    negated: bool
    """Whether it stands under an odd number of `not`."""
    decisive: bool
    """Whether the whole condition fails when this comparison, with its negation, does."""

    @property
    def value(self) -> Json:
        return self.node.value.get("value")


class Predicate(NamedTuple):
    """A whole condition."""

    path: KeyPath
    node: Node
    tests: list[Test]
    size: int
    depth: int


class _Part(NamedTuple):
    """A comparison or a combinator. `negated` and `decisive` are as in `Test`."""

    path: KeyPath
    node: Node
    depth: int
    negated: bool
    decisive: bool


def predicate(path: KeyPath, root: Node, sites: dict[KeyPath, Site]) -> Predicate:
    parts = list(_parts(_Part(path, root, depth=1, negated=False, decisive=True)))
    tests = []
    for where, node, _, negated, decisive in parts:
        if isinstance(node, Mapping) and "path" in node.keys and (op := node.text("op")):
            site = sites.get((*where, "path"))
            read = site.reads[0] if site and site.reads else None
            tests.append(Test(node, read, op.value, negated, decisive))
    return Predicate(path, root, tests, len(parts), max(part.depth for part in parts))


def _parts(whole: _Part) -> Iterator[_Part]:
    yield whole
    path, node, depth, negated, decisive = whole
    for combinator in ("all", "any"):
        if not (inner := node.get(combinator)):
            continue
        members = inner.elements()
        needs_each = (combinator == "all") != negated or len(members) == 1
        for index, member in enumerate(members):
            where = (*path, combinator, index)
            yield from _parts(_Part(where, member, depth + 1, negated, decisive and needs_each))
    if inner := node.get("not"):
        yield from _parts(_Part((*path, "not"), inner, depth + 1, not negated, decisive))
