"""Applies a baseline to a verification, or writes one from it."""

import os
from collections import Counter
from contextlib import suppress

from tangle_lang.base.errors import FileError
from tangle_lang.base.redaction import Secrets
from tangle_lang.base.source import Source
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.verification.baseline import (
    Baseline,
    DamagedBaselineError,
    baseline_text,
    can_accept,
    read_baseline,
)
from tangle_lang.verification.results import StagedFinding
from tangle_lang.verification.verifying import Verification
from tangle_lang.workspace.files import STDIN, read_source
from tangle_lang.workspace.workspace import Workspace
from tangle_lang.workspace.writing import is_stream, replace_file


class Acceptance:
    """A baseline that is being applied or, with `is_writing`, replaced. Raises `FileError`."""

    def __init__(self, name: str, is_writing: bool) -> None:
        self._is_writing = is_writing
        self._baseline = _to_replace(name) if is_writing else read_baseline(read_source(name))

    def covers(self, workflow: LoadedWorkflow) -> bool:
        """Tell whether all the errors of a workflow are accepted."""
        errors = [StagedFinding(workflow.source, each, "validate") for each in workflow.errors]
        if self._is_writing:
            return all(map(can_accept, errors))
        return not self._baseline.sift(errors)[0]

    def settle(self, verification: Verification) -> int:
        """Take the accepted findings out of a verification, and return their number."""
        if self._is_writing:
            self._write(verification)
        new, used = self._baseline.sift(verification.problems)
        verification.problems = [*new, *self._baseline.unused(used, verification.is_settled)]
        return len(used)

    def _write(self, verification: Verification) -> None:
        """Write today's findings, and keep the entries of files that were not wholly checked."""
        old, problems = self._baseline, filter(can_accept, verification.problems)
        today = list(map(old.entry_for, problems))
        kept = [each for each in old.entries if not verification.is_settled(old.path_of(each))]
        entries = list((Counter(today) | Counter(kept)).elements())
        text = baseline_text(entries, verification.workspace.secrets)
        replace_file(old.source.name, text)
        self._baseline = read_baseline(Source(text, old.source.name))


class AcceptingWorkspace(Workspace):
    """A workspace that runs a workflow whose errors are all accepted, as if comments
    ignored them.
    """

    def __init__(
        self, acceptance: Acceptance | None, rejudge_guards: bool | None, secrets: Secrets
    ) -> None:
        super().__init__(rejudge_guards=rejudge_guards, secrets=secrets)
        self._acceptance = acceptance

    def load(self, source: Source) -> LoadedWorkflow:
        """Load a workflow, and clear its errors if the baseline accepts them."""
        workflow = super().load(source)
        if workflow.program and self._acceptance and self._acceptance.covers(workflow):
            workflow.errors = []
        return workflow


def _to_replace(name: str) -> Baseline:
    """Read the baseline that is to be replaced. Any other file is refused, as it would be lost."""
    if name == STDIN or is_stream(name):
        raise FileError(
            f"a baseline needs a file, as its paths count from there, and {name} is none"
        )
    source = read_source(name) if os.path.exists(name) else Source("", name)
    try:
        with suppress(DamagedBaselineError):
            if source.text.strip():
                return read_baseline(source)
    except FileError as error:
        raise FileError(f"{name} was left as it is: {error}") from None
    return Baseline(source, [])
