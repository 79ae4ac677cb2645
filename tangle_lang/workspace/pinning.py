"""Writes pinned cases and their pins to a project: those of `test --init`, and recorded runs."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from tangle_lang.base.errors import FileError
from tangle_lang.base.redaction import Secrets
from tangle_lang.base.source import Source
from tangle_lang.base.values import Json
from tangle_lang.base.wording import plural
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.runtime.results import Run
from tangle_lang.scenarios.checking import check_scenario
from tangle_lang.scenarios.recording import without_requests
from tangle_lang.scenarios.usage import with_descendants
from tangle_lang.testing.adding import NewCase, lacks_only_cases, new_test_file, pinned, with_cases
from tangle_lang.testing.checks import check_tests
from tangle_lang.testing.generating.budget import Budget
from tangle_lang.testing.generating.cases import unused_name
from tangle_lang.testing.generating.scaffold import Scaffold, Sources, missing_cases
from tangle_lang.testing.replaying import replaying
from tangle_lang.testing.searcher import Searcher
from tangle_lang.workspace import kinds
from tangle_lang.workspace.discovery import is_file, namesake_workflow
from tangle_lang.workspace.files import is_yaml, read_source
from tangle_lang.workspace.secrets import learn_from
from tangle_lang.workspace.workspace import Workspace
from tangle_lang.workspace.writing import (
    create_file,
    replace_file,
    reporting_failure,
    rewrite_source,
)


class Addition(NamedTuple):
    """A test file and its pins with more cases, ready to be written."""

    old: Source | None
    path: str
    text: str
    pins: dict[str, str | None]
    """The text of the pins under their path, if they change."""

    def write(self) -> None:
        if self.old is None:
            create_file(self.path, self.text)
        else:
            rewrite_source(self.old, self.old.bom + self.text)
        for path, text in self.pins.items():
            save_pins(path, text)


class TestsOf:
    """The test file beside a workflow, which need not exist yet.

    Raises `FileError`, or `RefusedError` if the workflow or the test file has errors.
    """

    __test__ = False  # pytest would collect it by its name

    def __init__(self, workflow: LoadedWorkflow, workspace: Workspace) -> None:
        self._workflow = workflow
        self._workspace = workspace
        workflow.runnable()
        stem = os.path.splitext(workflow.source.name)[0].removesuffix(".tangle")
        paths = [f"{stem}.test.yml", f"{stem}.test.yaml"]
        found = next(filter(workspace.files.status, paths), None)
        self.is_new = not found
        self.path = found or paths[0]
        self._source = workspace.read(found) if found else Source("", self.path)
        self._written: Json = {}
        if found:
            if kinds.has_only_foreign_keys(self._source):
                raise FileError(f"{found} is no test file of ours, and was left as it is")
            checked = check_tests(self._source, workspace)
            if checked.errors and not lacks_only_cases(self._source, workspace):
                checked.require_valid()
            if checked.workflow is not workflow:
                raise FileError(f"{found} tests another workflow, and was left as it is")
            self._written = checked.document.root.value

    def completion(
        self, searcher: Searcher, now: datetime, on_play: Callable[[int], None]
    ) -> tuple[Scaffold, Addition | None]:
        """Make a pinned case for each thing that the file's cases do not show. Write nothing."""
        workflow, workspace = self._workflow, self._workspace
        samples, recordings = workspace.samples(workflow), list(_recordings(workflow, workspace))
        sources = Sources(self._source, self._written, samples, recordings)
        secrets = Secrets()  # `--show-secrets` must not reach a file.
        for each in with_descendants([workflow], workspace):
            learn_from(each.source, secrets)
        budget = Budget()
        made = missing_cases(workflow, sources, workspace, searcher, now, secrets, budget, on_play)
        if not made.cases:
            return made, None
        text = self._text_with(made.cases, made.defaults)
        if refused := self._refused(made.cases, text):
            note = f"left out {plural(len(refused), 'case')} whose made-up data has the wrong type"
            cases = [each for each in made.cases if each not in refused]
            made = made._replace(cases=cases, notes=[*made.notes, note])
            if not cases:
                return made, None
            text = self._text_with(cases, made.defaults)
        return made, self._addition(made.cases, text)

    def add_run(self, name: str, scenario: Json, run: Run) -> str:
        """Add a scenario, which gave `run`, as a pinned case. Return the name that it got."""
        entries = (*self._written.get("cases", ()), *self._written.get("properties", ()))
        name = unused_name(name, {each["name"] for each in entries})
        own = replaying(Secrets().disguise(scenario), run, self._written.get("defaults", {}))
        cases = [NewCase({"name": name, "pinned": True, **own})]
        self._addition(cases, self._text_with(cases, {})).write()
        return name

    def _text_with(self, cases: Sequence[NewCase], defaults: Json) -> str:
        """Return the text of the test file with new cases added."""
        if self.is_new:
            return new_test_file(self.path, self._workflow.source.name, defaults, cases)
        return with_cases(self._source, cases)

    def _refused(self, cases: Sequence[NewCase], text: str) -> list[NewCase]:
        """List the new cases that have errors. Data is made up from guesses, which may clash."""
        checked = check_tests(Source(text, self.path), self._workspace)
        paths = {(each.path or ())[:2] for each in checked.diagnostics if each.severity == "error"}
        first = len(self._written.get("cases") or ())
        return [each for at, each in enumerate(cases, first) if ("cases", at) in paths]

    def _addition(self, cases: Sequence[NewCase], text: str) -> Addition:
        """Play the new cases of the test file's `text` for their pins."""
        names = [each.data["name"] for each in cases]
        pins: dict[str, str | None] = {}
        pinned(Source(text, self.path), names, self._workspace, self.is_new).save(pins.__setitem__)
        return Addition(None if self.is_new else self._source, self.path, text, pins)


def save_pins(path: str, text: str | None) -> None:
    """Write a file of pins, or delete it if it has none."""
    if text is None:
        with reporting_failure(path):
            os.unlink(path)
    else:
        replace_file(path, text)


def _recordings(workflow: LoadedWorkflow, workspace: Workspace) -> Iterator[tuple[str, Json]]:
    """Yield the scenarios in the workflow's folder that are named after it, or mock its steps."""
    folder, files = os.path.dirname(workflow.source.name), workspace.files
    names = sorted(each.name for each in files.entries(folder or ".") if is_yaml(each.name))
    for name in (each for each in names if kinds.kind_by_ending(each) != "test"):
        path = os.path.join(folder, name)
        with suppress(FileError):  # `validate` reports a file that cannot be read.
            source = read_source(path, files=files) if is_file(path, files) else None
            if not source or kinds.kind_of(source) != "scenario":
                continue
            checked, namesake = (
                check_scenario(source, workflow, workspace),
                namesake_workflow(path, files),
            )
            data = checked.document.root.value
            if checked.diagnostics or not isinstance(data, dict):
                continue
            if workspace.workflow(namesake) is workflow if namesake else data.get("mocks"):
                yield name, without_requests(data)
