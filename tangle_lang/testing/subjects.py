"""The workflows that are run, each compiled once."""

import os
from collections.abc import Callable
from pathlib import Path

from tangle_lang.base.source import Source
from tangle_lang.checks.catalog.hub import DENIED_TOOL, INVALID_TOOL_INPUT
from tangle_lang.diagnostics.findings import Diagnostic, FaultyFileError
from tangle_lang.ir.compiler import Compilation, InvalidIRError, is_ir, load_program
from tangle_lang.ir.program import Program
from tangle_lang.runtime.results import Call
from tangle_lang.semantic.environment import Environment
from tangle_lang.syntax.offsets import span_in
from tangle_lang.workspace.files import FileError, read_source

_PLAYED_OUT = (DENIED_TOOL.code, INVALID_TOOL_INPUT.code)
"""The platform saves a workflow with these, and fails the call. So does a run here."""


class RefusedError(FaultyFileError):
    """A workflow, scenario or test file has errors."""


class Subject:
    """A workflow or its IR. Raises `FileError` for an IR that cannot be loaded."""

    def __init__(self, source: Source, environment: Environment) -> None:
        self.source = source
        self.environment = environment
        self.errors: list[Diagnostic] = []
        self._compilation = None if is_ir(source.text) else Compilation(source, environment)
        self.program: Program | None
        if compilation := self._compilation:
            self.program = compilation.program
            excused = _PLAYED_OUT if self.program else ()
            self.errors = [each for each in compilation.errors if each.code not in excused]
            return
        try:
            self.program = load_program(source.text)
        except InvalidIRError as error:
            raise FileError(f"{source.name}: {error}") from None

    def runnable(self) -> Program:
        if self.errors or not self.program:
            raise RefusedError(self.source, self.errors)
        return self.program

    def line_of(self, call: Call) -> int | None:
        """The line of the file at which a script's error arose."""
        if not self._compilation or "sourceLine" not in call.details:
            return None
        step, *route = call.key.split(".")
        action = self._compilation.analysis.outline.by_id[step].action
        for turn in route:
            if turn == "onError":
                action = action.fallback or action
            else:
                action = action.children[int(turn) if action.kind == "parallel" else 0]
        if not (script := action.config.text("source")):
            return None
        lines = script.value.rstrip().split("\n")[: call.details["sourceLine"]]
        start = len("\n".join(lines)) - len(lines[-1].lstrip())
        return self.source.position(span_in(self.source, script, start, start + 1)[0]).line


class Subjects:
    """`environment_of` should set no clock, so that a schedule's `until` is the run's matter."""

    def __init__(self, environment_of: Callable[[Path], Environment]) -> None:
        self._environment_of = environment_of
        self._loaded: dict[str, Subject] = {}
        self._named: dict[tuple[str, str], Subject] = {}

    def add(self, source: Source) -> Subject:
        subject = Subject(source, self._environment_of(Path(source.name)))
        self._loaded[os.path.realpath(source.name)] = subject
        return subject

    def named_in(self, holder: Source, name: str) -> Subject:
        """The workflow that a test file or scenario names. Raises `FileError`."""
        if (holder.name, name) not in self._named:
            path = os.path.normpath(os.path.join(os.path.dirname(holder.name), name))
            if not os.path.isfile(path):
                raise FileError(f"there is no file {path}")
            subject = self._loaded.get(os.path.realpath(path))
            self._named[holder.name, name] = subject or self.add(read_source(path))
        return self._named[holder.name, name]
