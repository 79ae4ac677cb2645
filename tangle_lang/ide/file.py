"""One version of one file, with all that is worked out about it."""

from functools import cached_property

from tangle_lang.analysis.environment import Environment
from tangle_lang.compiler import Compilation
from tangle_lang.discovery import FileKind
from tangle_lang.source import Source


class File:
    def __init__(self, source: Source, environment: Environment, kind: FileKind) -> None:
        self.source = source
        self.environment = environment
        self.kind = kind

    @cached_property
    def compilation(self) -> Compilation:
        return Compilation(self.source, self.environment)
