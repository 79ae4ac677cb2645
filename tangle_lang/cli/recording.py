"""`run --record`: writes a run as a scenario, and checks that it plays the same."""

import os
from collections.abc import Sequence
from copy import deepcopy
from typing import TYPE_CHECKING

import click

from tangle_lang.base.errors import FileError
from tangle_lang.base.paths import portable
from tangle_lang.base.source import Source
from tangle_lang.base.values import Json
from tangle_lang.base.wording import quote
from tangle_lang.cli import common
from tangle_lang.cli.running import Setup
from tangle_lang.ir.loaded import RefusedError
from tangle_lang.runtime.engine.clock import timestamp
from tangle_lang.runtime.hosts.recorded_requests import STALE
from tangle_lang.runtime.outcome import Outcome, differences, outcome_of
from tangle_lang.runtime.results import Run
from tangle_lang.scenarios.recording import Recorder, without_requests
from tangle_lang.scenarios.recording_files import RecordedRun
from tangle_lang.scenarios.running import Runner, RunOf
from tangle_lang.workspace.files import read_source
from tangle_lang.workspace.workspace import Workspace
from tangle_lang.workspace.writing import is_stream, locked, require_writable

if TYPE_CHECKING:
    from tangle_lang.workspace.pinning import TestsOf

_BESIDE = ".new"


class Recording:
    """A listener that writes a run to a file.

    Making one raises `FileError` at once if the user's work would be lost.
    """

    def __init__(
        self, workspace: Workspace, setup: Setup, file: str, force: bool, case: str | None
    ) -> None:
        self._workspace, self._setup, self._file, self._force = workspace, setup, file, force
        self._output = workspace.output(file, replaces="scenario")
        self._recorder = Recorder()
        self._case = case
        self.is_saved = False
        """Whether the run has gone where the user asked."""
        self.listen = self._recorder.listen
        self._name = workspace.secrets.hide_text(setup.runner.program.name)
        if what := self._what_would_be_lost(file):
            advice = "record to another file, or pass --force"
            raise FileError(f"{file} is {what}, so it was left as it is; {advice}")
        require_writable(file)
        if case is not None:
            self._tests()  # Their faults are better known before the run.

    def finish(self, runs: Sequence[RunOf]) -> None:
        """Write the run, which was interrupted if there are no `runs`.

        A failure is only reported, so that the run, which may have been paid for, is still shown.
        """
        try:
            self.is_saved = self._recorder.has_started and self._save(runs)
        except FileError as error:
            common.complain(str(error))

    def _save(self, runs: Sequence[RunOf]) -> bool:
        """Write the recording and any case, and tell whether they went where the user asked."""
        setup, secrets = self._setup, self._workspace.secrets
        scenario = self._recorder.scenario(setup.scenario, timestamp(setup.now))
        _move_children(scenario, setup.holder.name, self._file)
        ending = runs[0].run.status if runs else "interrupted"
        recorded = RecordedRun(secrets.disguise(scenario), ending, self._name)
        file = self._write(recorded)
        starred = "" if recorded.scenario == scenario else ", with its credentials starred out"
        click.echo(common.printable(f"Recorded the run in {file}{starred}."), err=True)
        if difference := runs and self._replay_difference(Source(recorded.text, file), runs):
            advice = "; a credential that was starred out may be the cause" if starred else ""
            common.warn(secrets.hide_text(f"the replay of {file} differs: {difference}{advice}"))
        self._remember_outputs()
        if self._case is not None and runs and file == self._file:
            with locked(setup.runner.workflow.source.name):  # Others may add to its tests too.
                self._add_case(self._case, scenario, runs[0].run)
        return file == self._file

    def _tests(self) -> "TestsOf":
        """Open the workflow's tests for `--add-case`, or raise if no case can be added."""
        from tangle_lang.workspace.pinning import TestsOf

        name = self._setup.runner.workflow.source.name
        if not os.path.isfile(name):
            raise FileError(f"--add-case needs the workflow's file, and {name} is none")
        if not (self._case or "").strip():
            raise FileError("--add-case needs a name")
        return TestsOf(self._workspace.workflow(name), self._workspace)

    def _add_case(self, name: str, scenario: Json, run: Run) -> None:
        """Add the run to the tests. Its requests go in the pin, which `--update` can change."""
        tests, case = self._tests(), deepcopy(without_requests(scenario))
        _move_children(case, self._file, tests.path)
        name = tests.add_run(name, self._workspace.secrets.disguise(case), run)
        click.echo(
            common.printable(f"Added the pinned case {quote(name)} to {tests.path}."), err=True
        )

    def _write(self, recorded: RecordedRun) -> str:
        """Write to the user's file, or beside it if that holds more. Return the name."""
        with locked(self._file):
            if not (reason := self._why_kept(recorded)):
                self._output.write(recorded.text)
                return self._file
            beside = self._file + _BESIDE
            while self._what_would_be_lost(beside):
                beside += _BESIDE
            self._workspace.output(beside, replaces="scenario").write(recorded.text)
        common.complain(f"{self._file} was left as it is, because {reason}; --force replaces it")
        return beside

    def _why_kept(self, recorded: RecordedRun) -> str | None:
        """Return why the existing recording must not be overwritten, or None if it may be."""
        if self._force or not _has_content(self._file):
            return None
        if not (old := _recording_at(self._file)):
            return "it was edited during the run"
        reason = recorded.why_behind(old)
        return reason and f"this run got less far: {reason}"

    def _what_would_be_lost(self, file: str) -> str | None:
        """Describe a file that no run of this workflow may replace, or return None."""
        if self._force or not _has_content(file):
            return None
        if not (old := _recording_at(file)):
            return "no unedited recording"
        if old.workflow not in (None, self._name):
            return f"a recording of the workflow {quote(old.workflow or '')}"
        return None

    def _replay_difference(self, written: Source, runs: Sequence[RunOf]) -> str | None:
        """Replay the recording, and describe its first difference from the live run."""
        setup = self._setup
        runner = Runner(setup.runner.workflow, written, setup.loader or self._workspace)
        try:
            replay = runner.run_with_children(runner.read_scenario(), setup.now)
        except RefusedError as error:
            return f"it cannot start, as {error.diagnostics[0].message}"
        live, again = runs[0].run, replay[0].run
        if again.error and again.error.code == STALE:
            return again.error.message
        for name, step in live.steps.items():
            if (status := again.steps[name].status) != step.status:
                return f"`{name}`: {step.status} → {status}"
        return next(map(str, differences(self._disguised(runs), self._disguised(replay))), None)

    def _disguised(self, runs: Sequence[RunOf]) -> Outcome:
        """Return the outcome of the runs, with secrets replaced by stand-ins."""
        return Outcome.from_json(self._workspace.secrets.disguise(outcome_of(runs).to_json()))

    def _remember_outputs(self) -> None:
        """Pass the recorded tool outputs to the catalog, with secrets hidden."""
        if outputs := self._recorder.tool_outputs:
            from tangle_lang.cli.catalog import remember_outputs

            hidden = [(tool, self._workspace.secrets.hide(got)) for tool, got in outputs]
            try:
                remember_outputs(self._setup.runner.workflow.source, hidden)
            except FileError as error:
                common.warn(f"the catalog did not get the tools' output fields: {error}")


def _has_content(file: str) -> bool:
    """Tell whether a path is a regular file that is not empty."""
    return not is_stream(file) and os.path.isfile(file) and os.path.getsize(file) > 0


def _recording_at(file: str) -> RecordedRun | None:
    """Read the recorded run in a file, or return None if it cannot be read as one."""
    try:
        return RecordedRun.read(read_source(file))
    except FileError:
        return None


def _move_children(scenario: Json, old_holder: str, new_holder: str) -> None:
    """Rewrite the paths of a scenario's children, to count from the folder of another file."""
    for child in scenario.get("workflows", {}).values():
        if "file" in child and not os.path.isabs(child["file"]):
            path = os.path.join(os.path.dirname(old_holder), child["file"])
            child["file"] = portable(path, os.path.dirname(new_holder))
