"""One version of one file, with all that is worked out about it. Each part is made on first use."""

from collections.abc import Callable
from functools import cached_property

from tangle_lang.base.source import Source
from tangle_lang.ide.reads import reads_in, unchecked_sites
from tangle_lang.ide.recovery import mend
from tangle_lang.ir.compiler import Compilation
from tangle_lang.schema.language import SHAPE
from tangle_lang.schema.shape import Shape
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.environment import Environment
from tangle_lang.semantic.sites import Read, Site
from tangle_lang.semantic.typer import Typer
from tangle_lang.syntax.loader import Document, load
from tangle_lang.workspace.kinds import FileKind


class File:
    """`read_beside` gives the file at a path from this one's folder, if it can be read."""

    def __init__(
        self,
        source: Source,
        environment: Environment,
        kind: FileKind,
        read_beside: Callable[[str], Source | None] | None = None,
    ) -> None:
        self.source = source
        self.environment = environment
        self.kind = kind
        self._read_beside = read_beside

    def reading(self, document: Document) -> "File":
        """The same file with other text, which is never checked."""
        other = File(document.source, self.environment, self.kind)
        other.document, other.subject = document, self.subject
        return other

    @cached_property
    def subject(self) -> "File | None":
        """The workflow of a test file."""
        if self.kind != "test" or not self._read_beside:
            return None
        name = self.document.root.text("workflow")
        source = name and self._read_beside(name.value)
        return File(source, self.environment, "workflow") if source else None

    @cached_property
    def compilation(self) -> Compilation:
        return Compilation(self.source, self.environment)

    @cached_property
    def document(self) -> Document:
        """Without the parts of lines that YAML cannot read. Offsets are those of `source`."""
        is_workflow = self.kind == "workflow"
        return mend(self.compilation.analysis.document if is_workflow else load(self.source))

    def is_as_written(self, offset: int) -> bool:
        """Whether `document` holds all of the line at an offset."""
        if self.document.source is not self.source:
            line = self.source.line_at(offset)
            if self.source[line] != self.document.source[line]:
                return False
        return not any(start <= offset < end for start, end in self.document.blanked)

    @cached_property
    def analysis(self) -> Analysis:
        """Of `document`, as a workflow."""
        if self.document.source is self.source and "compilation" in vars(self):
            return self.compilation.analysis
        return Analysis(self.document, self.environment)

    @cached_property
    def typer(self) -> Typer:
        return Typer(self.analysis.program, self.environment, lenient=True)

    @cached_property
    def sites(self) -> list[Site]:
        """Also those under a key that is at fault."""
        return [*self.analysis.sites.values(), *unchecked_sites(self.analysis)]

    @cached_property
    def reads(self) -> list[Read]:
        """Also those in an expression that is at fault."""
        return [read for site in self.sites for read in reads_in(self.analysis, site)]

    @property
    def shape(self) -> Shape:
        if self.kind == "workflow":
            return SHAPE
        from tangle_lang.scenarios.models import Scenario
        from tangle_lang.schema.derivation import shape_of
        from tangle_lang.testing.models import TestFile

        return shape_of(TestFile if self.kind == "test" else Scenario)
