"""`run --record`: writes a run as a scenario."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import click

from tangle_lang.base.paths import portable
from tangle_lang.base.values import Json
from tangle_lang.cli.common import printable
from tangle_lang.cli.running import Setup
from tangle_lang.runtime.engine.clock import timestamp
from tangle_lang.runtime.engine.events import Listener
from tangle_lang.scenarios.recording import Recorder
from tangle_lang.scenarios.records import overlaps_of
from tangle_lang.syntax.dumping import to_yaml
from tangle_lang.workspace.workspace import Workspace

_HEADER = """\
# A recorded run. `tangle-lang run WORKFLOW --scenario FILE` replays it offline.
# With a `name` and an `expect`, it is a case for a test file.
"""


@contextmanager
def recording(workspace: Workspace, file: str, setup: Setup) -> Iterator[Listener]:
    """Gives the listener for the run. The file is written also when the run is interrupted."""
    if overlaps_of(setup.scenario):
        raise click.UsageError("--record keeps one run; drop it, or `meanwhile` and `startsRun`")
    output, recorder = workspace.output(file, replaces="scenario"), Recorder()
    try:
        yield recorder.listen
    finally:
        if recorder.has_started:
            scenario = recorder.scenario(setup.scenario, timestamp(setup.now))
            _move_children(scenario, setup.holder.name, file)
            hidden = workspace.secrets.hide(scenario)
            output.write(_HEADER + to_yaml(hidden))
            starred = "" if hidden == scenario else ", with its credentials starred out"
            click.echo(printable(f"Recorded the run in {file}{starred}."), err=True)
        if recorder.tool_outputs:
            from tangle_lang.cli.catalog import remember_outputs

            outputs = [(tool, workspace.secrets.hide(got)) for tool, got in recorder.tool_outputs]
            remember_outputs(setup.runner.workflow.source, outputs)


def _move_children(scenario: Json, old_holder: str, new_holder: str) -> None:
    """A child's path counts from the folder of the file that names it."""
    for child in scenario.get("workflows", {}).values():
        if "file" in child and not os.path.isabs(child["file"]):
            path = os.path.join(os.path.dirname(old_holder), child["file"])
            child["file"] = portable(path, os.path.dirname(new_holder))
