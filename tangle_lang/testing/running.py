"""The former home of `scenarios.running`, for the callers that have not moved yet."""

from datetime import datetime

from tangle_lang.base.source import Source
from tangle_lang.base.values import Json
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.runtime.results import Run
from tangle_lang.runtime.scenario import Options
from tangle_lang.scenarios import running
from tangle_lang.scenarios.running import Runner as Runner
from tangle_lang.scenarios.running import start_of as start_of
from tangle_lang.testing.subjects import Subjects

_DEFAULTS = Options()


def read_scenario(source: Source, workflow: LoadedWorkflow, loader: Subjects) -> Json:
    return Runner(workflow, source, loader).read_scenario()


def run_scenario(
    workflow: Source,
    scenario: Source,
    loader: Subjects,
    now: datetime,
    options: Options = _DEFAULTS,
) -> Run:
    return running.run_scenario(loader.add(workflow), scenario, loader, now, options)
