"""`run --from-run`: plays the record of a production run, and says where the two differ."""

from tangle_lang.base.values import Json
from tangle_lang.base.wording import listing
from tangle_lang.cli import common
from tangle_lang.cli.running import Setup
from tangle_lang.runtime.results import Run
from tangle_lang.scenarios.records import layered
from tangle_lang.scenarios.run_records import RunRecord
from tangle_lang.semantic.tree import Notify, ScriptRun
from tangle_lang.workspace.workspace import Workspace


class FromRun:
    def __init__(self, workspace: Workspace, file: str, setup: Setup) -> None:
        self._secrets = workspace.secrets
        self._record = RunRecord(workspace.read(file), setup.runner.program)
        self.setup = setup._replace(scenario=layered(self._record.scenario(), setup.scenario))
        if not setup.scenario.get("trigger") and "trigger" in setup.runner.workflow.source.text:
            common.warn("the record's trigger is not read, so one is made up; give --payload")

    def verdict(self, run: Run) -> dict[str, Json]:
        """Say whether the run differs from the record, and which calls the record left open."""
        found = self._record.divergence(run)
        calls = [call for visit in run.timeline for call in visit.calls]
        guessed = (str(c.id) for c in calls if c.origin == "placeholder" and c.kind != Notify.kind)
        scripts = (str(c.id) for c in calls if c.kind == ScriptRun.kind and c.details.get("hub"))
        verdict = {
            "differs": bool(found),
            "step": found and found.step,
            "message": found and self._secrets.hide_text(found.message),
        }
        return verdict | {"notRecorded": list(dict.fromkeys([*guessed, *scripts]))}

    @staticmethod
    def text_of(verdict: Json) -> str:
        """Describe how a replay differs from the recorded run, and which replies are missing."""
        lines = ["No step differs from the record."]
        if verdict["differs"]:
            lines = [f"The first difference from the record: {verdict['message']}."]
        if lacking := verdict["notRecorded"]:
            lines.append(
                f"The record lacks replies for {listing(lacking)}; --scenario can add them."
            )
        return "\n".join(map(common.printable, lines))
