"""A workflow that is ready to be run, drawn or compared, whether it came as YAML or as IR."""

from tangle_lang.base.errors import FileError
from tangle_lang.base.source import Source
from tangle_lang.diagnostics.findings import Diagnostic, FaultyFileError
from tangle_lang.diagnostics.registry import rule_named
from tangle_lang.ir.compiler import Compilation
from tangle_lang.ir.loading import InvalidIRError, is_ir, load_program
from tangle_lang.semantic.environment import Environment
from tangle_lang.semantic.tree import Program


class RefusedError(FaultyFileError):
    """A workflow, scenario or test file has errors that keep it from running."""


class LoadedWorkflow:
    """A workflow with its project's settings. Raises `FileError` for an IR that does not load."""

    def __init__(self, source: Source, environment: Environment, errors_only: bool = False) -> None:
        self.source = source
        self.environment = environment
        self.compilation = (
            None if is_ir(source.text) else Compilation(source, environment, errors_only)
        )
        """None for an IR, which has no positions."""
        self.errors: list[Diagnostic] = []
        self.program: Program | None
        """None if the workflow is malformed."""
        if self.compilation:
            self.program = self.compilation.program
            self.errors = self.compilation.errors
            if self.program:
                self.errors = [
                    each for each in self.errors if not rule_named(each.code).fails_only_the_call
                ]
            return
        try:
            stored = load_program(source.text)
        except InvalidIRError as error:
            raise FileError(f"{source.name}: {error}") from None
        self.program = stored._replace(rejudges_guards=environment.rejudge_guards)

    def runnable(self) -> Program:
        """Return the program, or raise `RefusedError` with the errors that stand in its way."""
        if self.errors or not self.program:
            raise RefusedError(self.source, self.errors)
        return self.program
