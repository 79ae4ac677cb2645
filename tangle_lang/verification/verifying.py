"""Checks a set of files with every stage, and tells each fault once."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property

from tangle_lang.base.errors import FileError
from tangle_lang.base.source import Source, Span
from tangle_lang.fleet.findings import findings_in
from tangle_lang.fleet.idle_rules import idle_rule_findings
from tangle_lang.fleet.members import Fleet
from tangle_lang.ir.loading import is_ir
from tangle_lang.runtime.results import ScriptsUnavailableError
from tangle_lang.semantic.tree import ScriptRun
from tangle_lang.verification.results import FileResult, StagedFinding
from tangle_lang.verification.stages import Limits, Stages, Unit, is_workflow
from tangle_lang.workspace.files import STDIN_NAME
from tangle_lang.workspace.fleets import fleets_of
from tangle_lang.workspace.kinds import kind_of
from tangle_lang.workspace.project import ConfigurationError
from tangle_lang.workspace.workspace import TEXT_NAME, Workspace

Spread = Callable[[Callable[[Unit], FileResult], list[Unit]], Iterable[FileResult]]
"""Maps a function over units in their order, perhaps on several cores."""


class Verification:
    """One run of `check`. Add the files, call `run`, and read `results` and `problems`."""

    def __init__(self, workspace: Workspace, limits: Limits, typescript: bool | None) -> None:
        self.workspace = workspace
        self.limits = limits
        self.results: list[FileResult] = []
        self.problems: list[StagedFinding] = []
        self._typescript = typescript
        self._sources: dict[str, Source] = {}
        """Each file is under its real path."""
        self._unread: list[FileResult] = []
        self._fleets: list[Fleet] = []

    @property
    def files(self) -> int:
        """Count the files given, including those that could not be read."""
        return len(self._sources) + len(self._unread)

    def add_file(self, name: str) -> None:
        """Read a file. One that cannot be read, or whose settings cannot, becomes an obstacle."""
        try:
            self.add(self.workspace.read(name))
        except (FileError, ConfigurationError) as error:
            self._unread.append(FileResult(name, is_workflow=False, obstacles=[(name, error)]))
            self._unread[-1].skip("it was not checked")

    def add(self, source: Source) -> None:
        """Add a source to those to check, refusing a compiled IR."""
        if is_ir(source.text):
            raise FileError(f"{source.name}: an IR has no lines to report on; check its workflow")
        self.workspace.environment(source.name)
        self._sources.setdefault(os.path.realpath(source.name), source)

    def run(self, spread: Spread = map) -> None:
        """Run every stage."""
        units = self._units()
        workflows = [each.source for each in units if each.is_workflow]
        fleets = self._fleets = fleets_of(self.workspace, workflows)
        results = list(spread(Stages(self.workspace, self.limits, fleets).run, units))
        by_file = {each.file: each for each in results}
        typed = list(self._type_errors(workflows, by_file))
        found = [problem for each in results for problem in each.problems]
        self.results = [*self._unread, *results]
        self.problems = _each_once([*_with_type_errors(found, typed), *_between(fleets)])

    def is_settled(self, path: str) -> bool:
        """Tell whether all the findings of a file are known: it was wholly checked, or is gone."""
        return path in self._settled if os.path.lexists(path) else True

    @cached_property
    def _settled(self) -> set[str]:
        """Return the real paths of the files that were checked in full."""
        unsettled = {os.path.realpath(each.file) for each in self.results if not each.is_whole}
        projects = (os.path.realpath(each.settings.source.name) for each in self._fleets)
        return {*self._sources, *projects} - unsettled

    def _units(self) -> list[Unit]:
        """Group each workflow with its tests, which are read even if they were not named."""
        workflows = [each for each in self._sources.values() if is_workflow(each)]
        on_disk = [each.name for each in workflows if each.name not in (STDIN_NAME, TEXT_NAME)]
        tests = self.workspace.dependencies.tests_by_workflow(on_disk)
        units = [Unit(each, True, self._read(tests.get(each.name, ()))) for each in workflows]
        grouped = {source for each in units for source in (each.source, *each.tests)}
        alone = (each for each in self._sources.values() if each not in grouped)
        return units + [Unit(each, False, [each] * (kind_of(each) == "test")) for each in alone]

    def _read(self, names: Iterable[str]) -> list[Source]:
        """Return the sources of the named files, adding any that are not yet read."""
        paths = {os.path.realpath(name): name for name in names}
        for path in paths.keys() - self._sources.keys():
            self.add_file(paths[path])
        return [self._sources[path] for path in paths if path in self._sources]

    def _type_errors(
        self, workflows: list[Source], results: dict[str, FileResult]
    ) -> Iterator[StagedFinding]:
        """Yield TypeScript's findings for the scripts of the workflows that ask for them."""
        chosen = [e for e in workflows if ScriptRun.kind in e.text and self._wants_typescript(e)]
        if not chosen:
            return
        from tangle_lang.typescript.checking import TypeCheck, type_errors

        checks = [TypeCheck(self.workspace.compile(each, self.limits.now)) for each in chosen]
        try:
            for source, found in zip(chosen, type_errors(checks), strict=True):
                yield from (StagedFinding(source, each, "validate") for each in found)
        except ScriptsUnavailableError as error:
            for source in (each for each, check in zip(chosen, checks, strict=True) if check.texts):
                results[source.name].obstacles.append((source.name, error))
                results[source.name].skip("TypeScript could not check its scripts")

    def _wants_typescript(self, source: Source) -> bool:
        """Tell whether the option, or else the project, asks to type-check the scripts."""
        if self._typescript is not None or source.name == TEXT_NAME:
            return bool(self._typescript)
        return self.workspace.project(source.name).typescript


def _between(fleets: list[Fleet]) -> Iterator[StagedFinding]:
    """Yield the project-level findings of each fleet, including rules that match nothing."""
    for fleet in fleets:
        for source, diagnostic, scenario in (*findings_in(fleet), *idle_rule_findings(fleet)):
            yield StagedFinding(source, diagnostic, "explore", scenario)


def _with_type_errors(
    found: list[StagedFinding], typed: list[StagedFinding]
) -> Iterator[StagedFinding]:
    """Add TypeScript's findings.

    A trial's finding on the same line is dropped, and gives TypeScript's its scenario.
    """
    by_line = {_line_of(each): at for at, each in enumerate(typed)}
    for problem in found:
        at = by_line.get(_line_of(problem)) if problem.stage == "simulate" else None
        if at is None:
            yield problem
        else:
            typed[at] = typed[at]._replace(scenario=problem.scenario)
    yield from typed


def _line_of(problem: StagedFinding) -> tuple[str, int]:
    """Return a finding's file name and line number."""
    return problem.source.name, problem.source.position(problem.diagnostic.span[0]).line


def _each_once(problems: Sequence[StagedFinding]) -> list[StagedFinding]:
    """Drop repeats and sort by place. A finding takes the first scenario that any stage gave."""
    real_path = cache(os.path.realpath)
    unique: dict[tuple[str, Span, str, str], StagedFinding] = {}
    for each in problems:
        found = each.diagnostic
        key = real_path(each.source.name), found.span, found.code, found.message
        first = unique.setdefault(key, each)
        unique[key] = (
            each if each.is_fatal else first._replace(scenario=first.scenario or each.scenario)
        )
    return [unique[key] for key in sorted(unique)]
