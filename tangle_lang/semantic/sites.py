"""The places where a workflow reads data, with their positions and types."""

from typing import NamedTuple

from tangle_lang.base.source import KeyPath, Source, Span
from tangle_lang.base.values import Json
from tangle_lang.diagnostics.findings import Edit, Fix
from tangle_lang.expressions.conditions import Comparison, Condition
from tangle_lang.expressions.templates import Hole, is_one_expression
from tangle_lang.expressions.tree import Call, Path, Segment
from tangle_lang.model.kinds import KINDS
from tangle_lang.semantic.resolution import Resolution
from tangle_lang.semantic.scope import Scope
from tangle_lang.semantic.tree import Reference, ScriptRun, Step, expects_a_miss, fields_of
from tangle_lang.syntax.editing import edit_value
from tangle_lang.syntax.nodes import Mapping, Node, Scalar
from tangle_lang.syntax.offsets import span_in


class Site:
    """A string that reads data: a template, or else a bare path, which counts as one hole."""

    __slots__ = (
        "holes",
        "is_bare",
        "is_script",
        "keys",
        "node",
        "path",
        "reads",
        "references",
        "scope",
        "source",
    )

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
        in_config = scope.place == "config" or scope.place == "delivery"
        self.keys = path[len(scope.action.path) + 1 :] if in_config and scope.action else ()
        """Its path inside its action's config."""
        self.is_script = path[-1] == "source" and path[-2] == ScriptRun.kind
        self.references: list[Reference] = []
        self.reads: list[Read] = []
        """Each of `references`, once it is typed."""

    @property
    def is_one_expression(self) -> bool:
        """Tell whether the string is one `${…}` with nothing around it."""
        return is_one_expression(self.node.value)

    def span(self, within: Span, offset: int = 0) -> Span:
        """Return where a span of the string's value, moved by `offset`, is in the file."""
        return span_in(self.source, self.node, within[0] + offset, within[1] + offset)

    def fix(self, title: str, *changes: Edit, safe: bool) -> Fix:
        """Make a fix from changes to the string's value. No change to a script's code is safe."""
        return Fix(title, edit_value(self.source, self.node, changes), safe and not self.is_script)


class Read:
    """A reference of the tree, with the string that holds it and the types along its path."""

    __slots__ = ("call", "comparison", "offset", "path", "resolution", "site", "step")

    def __init__(
        self,
        site: Site,
        path: Path,
        offset: int,
        call: Call | None,
        step: Step | None,
        resolution: Resolution,
        comparison: Comparison | None = None,
    ) -> None:
        self.site = site
        self.path = path
        self.offset = offset
        self.call = call
        self.step = step
        self.resolution = resolution
        self.comparison = comparison

    def resolved_as(self, resolution: Resolution) -> "Read":
        """Return the same read with other types, such as those of one trigger among several."""
        site, comparison = self.site, self.comparison
        return Read(site, self.path, self.offset, self.call, self.step, resolution, comparison)

    @property
    def span(self) -> Span:
        """Return where the path is in the file."""
        return self.site.span(self.path.span, self.offset)

    @property
    def root_span(self) -> Span:
        """Return where the path's root is in the file."""
        return self.site.span(self.path.spans[0], self.offset)

    @property
    def fields(self) -> tuple[Segment, ...]:
        """Return the segments that follow the step, and for `history` the visit."""
        return fields_of(self.path)

    @property
    def first_field(self) -> int | None:
        """Return the position of `fields` among the segments, if it reads a step."""
        return len(self.path.segments) - len(self.fields) if self.step else None

    @property
    def synonyms(self) -> dict[str, str]:
        """Return other names that people give to the fields of the step that it reads."""
        kind = self.step and self.step.action.kind
        return dict(KINDS[kind].output_synonyms) if kind else {}

    @property
    def function(self) -> str | None:
        """Return the name of the function that the path is an argument of, if any."""
        return self.call.name if self.call else None

    @property
    def expects_a_miss(self) -> bool:
        """Tell whether the author has allowed for there being nothing at the path."""
        return expects_a_miss(self.call, self.comparison)

    def segment_span(self, position: int) -> Span:
        """Return where a segment's name is, without its dot, brackets or quotes."""
        start, end = self.path.spans[position + 1]
        written = self.site.node.value[start + self.offset : end + self.offset]
        if written.startswith("."):
            start += 1
        elif written.strip('[] "'):
            marks = '[] "' if isinstance(self.path.segments[position], str) else "[] "
            start, end = end - len(written.lstrip(marks)), start + len(written.rstrip(marks))
        return self.site.span((start, end), self.offset)

    def edit(self, first: int, last: int, text: str) -> Edit:
        """Make the change that puts `text` in place of the segments from `first` up to `last`."""
        start = self.path.spans[first][1] + self.offset
        return Edit((start, self.path.spans[last][1] + self.offset), text)

    def edit_root(self, text: str) -> Edit:
        """Make the change that puts `text` in place of the path's root."""
        start, end = self.path.spans[0]
        return Edit((start + self.offset, end + self.offset), text)


class Test(NamedTuple):
    """A `Term` of the tree, with its YAML and its typed path."""

    comparison: Comparison
    negated: bool
    decisive: bool
    node: Mapping
    read: Read

    @property
    def op(self) -> str:
        """Return the comparison's operator."""
        return self.comparison.op

    @property
    def value(self) -> Json:
        """Return the value that the comparison tests against."""
        return self.comparison.value

    @property
    def operands(self) -> list[tuple[Json, Node]]:
        """Return what the path is compared with, each with its YAML. An `in` has several."""
        node = self.node.get("value")
        if node and self.op == "in":
            return list(zip(self.value or (), node.elements(), strict=False))
        return [(self.value, node)] if node else []


class Predicate(NamedTuple):
    """A whole condition, with its YAML. A comparison that has a fault is not among the tests."""

    path: KeyPath
    node: Node
    condition: Condition
    tests: list[Test]
