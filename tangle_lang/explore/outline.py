"""What the searches of one workflow share: its rules, its endings, its starts and usual values."""

from datetime import datetime

from tangle_lang.base.types import STRING, Type, exactly, record
from tangle_lang.base.values import Json
from tangle_lang.explore.precedence import Precedence
from tangle_lang.explore.starts import RunStart, starts_of
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.runtime.call_ids import CallId
from tangle_lang.runtime.engine.graph_rules import GraphRules
from tangle_lang.runtime.placeholders import stand_in
from tangle_lang.scenarios.default_trigger import default_trigger
from tangle_lang.scenarios.placeholders import Placeholders
from tangle_lang.scenarios.sample_data import filled, uses_in
from tangle_lang.semantic.endings import Ending, endings_of
from tangle_lang.semantic.tree import Action, Decision, ScriptRun, WaitEvent
from tangle_lang.semantic.typer import Typer


class Outline:
    """What is known of a workflow before any search.

    `passed` is the `input` of the one call that starts the workflow, if it runs as a child.
    """

    def __init__(self, workflow: LoadedWorkflow, now: datetime, passed: Json = None) -> None:
        self.workflow = workflow
        self.now = now
        self.program = program = workflow.runnable()
        self.rules = GraphRules(program)
        self.order = Precedence(self.rules)
        compilation, environment = workflow.compilation, workflow.environment
        typer = compilation.analysis.typer if compilation else Typer(program, environment)
        self.endings: dict[Action, list[Ending]] = {
            action: endings_of(action, typer) for action in program.actions
        }
        self.starts = (
            starts_of(program, environment, typer.inputs)
            if passed is None
            else [RunStart(_shape_of(passed))]
        )
        self.placeholders = Placeholders(workflow)
        self.trigger_uses = [use for use in uses_in(program) if use.root == "trigger"]
        self._passed = passed
        self._triggers: dict[int, Json] = {}

    def usual_trigger(self, start: int) -> Json:
        """Make up the trigger of a start, with all that the workflow reads of it."""
        if start not in self._triggers:
            shape, row, *_ = self.starts[start]
            if row:
                alone = self.program._replace(triggers=(row._replace(enabled=True),))
                value = default_trigger(alone, self.workflow.environment, self.now).as_trigger
            else:
                value = filled(self._passed or {}, shape, "", self.trigger_uses)
            self._triggers[start] = value
        return self._triggers[start]

    def usual_output(self, action: Action, call_id: CallId) -> Json:
        """Return what a call outputs when a scenario says nothing special of it."""
        if isinstance(action, Decision):
            return {"choice": action.config["options"][0], "timedOut": False}
        if action.children:
            parts = (call_id._replace(part=at) for at in range(len(action.children)))
            outputs = map(self.usual_output, action.children, parts)
            results = [{"status": "succeeded", "output": each} for each in outputs]
            return {"items": results, "branches": results}
        catalog = self.workflow.environment.catalog
        plain = (
            {}
            if needs_a_mock(action)
            else stand_in(action.kind, action.config, str(call_id), catalog)
        )
        return self.placeholders.fill(call_id, plain)


def needs_a_mock(action: Action) -> bool:
    """Tell whether an action has no placeholder: unmocked, it would run or wait."""
    return isinstance(action, ScriptRun | WaitEvent)


def _shape_of(passed: Json) -> Type:
    """Return the type of what a parent passes.

    An expression arrives as text, and all else as it is written.
    """
    if "${" not in str(passed):
        return exactly(passed)
    if isinstance(passed, dict):
        return record({key: _shape_of(each) for key, each in passed.items()}, required=passed)
    if isinstance(passed, list):
        return Type(["array"], positions=tuple(map(_shape_of, passed)))
    return STRING
