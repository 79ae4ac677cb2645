"""Gives types to what an expectation can read of a run."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from tangle_lang.base.types import (
    ANY,
    BOOLEAN,
    NUMBER,
    OPEN_OBJECT,
    STRING,
    LazyFields,
    Type,
    array,
    one_of,
    record,
    union,
)
from tangle_lang.base.values import KIND_OF, Json
from tangle_lang.catalog.inference import type_of_value
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.runtime.call_ids import mockable_calls, step_named_in
from tangle_lang.scenarios.output_types import call_type, step_type, trigger_type
from tangle_lang.scenarios.references import steps_of
from tangle_lang.scenarios.sample_data import with_leaf
from tangle_lang.semantic.tree import (
    Action,
    AgentRun,
    Decision,
    IntegrationInvoke,
    Notify,
    SandboxSpawn,
    ScriptRun,
    WaitEvent,
    WorkflowRun,
)

BY_STEP = ("steps", "history", "calls")
ROOTS = (*BY_STEP, "state", "trigger", "elapsedSeconds")
"""What a condition under `that` may read."""

RUN_OFFLINE = (ScriptRun, WorkflowRun)
"""The kinds of action whose own code a test runs, unless it mocks them."""

_CALL = {
    "key": STRING,
    "kind": STRING,
    "attempt": NUMBER,
    "atSeconds": NUMBER,
    "status": one_of("succeeded", "failed", "waiting", "cancelled"),
    "error": STRING,
    "placeholder": BOOLEAN,
    "live": BOOLEAN,
    "costUsd": NUMBER,
}
_HEADERS = ("Content-Type", "X-Tangle-Event", "X-Tangle-Signature", "Idempotency-Key")
_REQUEST = record(
    {
        **dict.fromkeys(("method", "url", "body"), STRING),
        "headers": record(dict.fromkeys(_HEADERS, STRING)),
    }
)
_HUB_CALL = {"path": STRING, "input": ANY}
_DETAILS: dict[type[Action], dict[str, Type]] = {
    Notify: {"request": _REQUEST},
    ScriptRun: {
        "logs": STRING,
        "logsArtifact": ANY,
        "artifacts": array(),
        "hub": array(record(_HUB_CALL, "partial")),
        "file": STRING,
        "line": NUMBER,
        "sourceLine": NUMBER,
    },
    Decision: {
        "resolvedVia": STRING,
        "posts": array(record({**_HUB_CALL, "handle": ANY, "error": STRING}, "partial")),
        "line": record({"text": STRING, "replies": array()}, "partial"),
    },
    AgentRun: {"restored": STRING},
    SandboxSpawn: {"restored": STRING},
    WorkflowRun: {"run": OPEN_OBJECT},
}
"""What `runtime.encoding` adds to the calls of each kind. A test keeps the two in step."""


class ResultTypes:
    """The types of what an expectation can read.

    A mock or a trigger is used as it is, so `scenarios` widens the types by what they give.
    """

    def __init__(self, workflow: LoadedWorkflow, scenarios: Sequence[Json] = ()) -> None:
        self._workflow = workflow
        self._scenarios = [each for each in scenarios if isinstance(each, dict)]
        self.steps = steps_of(workflow)
        self.output = cache(self._output)
        self.input = cache(self._input)

    @cached_property
    def roots(self) -> dict[str, Type]:
        """Return the type of each root that a test's expressions can read."""
        return {
            "steps": record(LazyFields(self.steps, self.output)),
            "history": record(LazyFields(self.steps, lambda step: array(self.output(step)))),
            "calls": record(LazyFields(self.steps, lambda step: array(self._call(step)))),
            "state": OPEN_OBJECT,
            "trigger": union([trigger_type(self._workflow), *self._given_triggers()]),
            "elapsedSeconds": NUMBER,
        }

    def _output(self, step: str) -> Type:
        """Return a step's output type, widened by the scenarios' mocks and by its reads."""
        given = list(self._given_outputs(step))
        declared = step_type(self._workflow, step)
        if given and self.steps[step].action.children:
            results = array(record({"output": union(given)}))
            given = [record({key: results for key in ("branches", "items") if declared.field(key)})]
        return union([declared, *given, *self._read_outputs(step)])

    def _read_outputs(self, step: str) -> Iterator[Type]:
        """Yield a type for each field that the workflow reads from a script or a child.

        A case may expect that the workflow reads what its script or child does not give.
        """
        if self._scenarios and any(isinstance(each, RUN_OFFLINE) for each in self._callers(step)):
            program = self._workflow.program
            for reference in program.references() if program else ():
                if reference.step is self.steps[step]:
                    yield type_of_value(with_leaf({}, ANY, reference.fields, lambda *_: None))

    def _input(self, step: str) -> Type:
        """Return the type of the input of a step's calls."""
        return union(_type_of_config(each.config) for each in self._callers(step))

    def _call(self, step: str) -> Type:
        """Return the type of the record of one of a step's calls."""
        calls = mockable_calls(self.steps[step])
        outputs = [call_type(self._workflow, call_id) for call_id, _ in calls]
        if not self.steps[step].action.children:
            outputs = [step_type(self._workflow, step)]
        fields = {
            **_CALL,
            "input": self.input(step),
            "output": union([*outputs, *self._given_outputs(step)]),
        }
        return union(record(fields | _DETAILS.get(type(each), {})) for each in self._callers(step))

    def _callers(self, step: str) -> Iterator[Action]:
        """Yield the actions in a step that make calls, which are those without children."""
        return (each for each in self.steps[step].action.walk() if not each.children)

    def _given_outputs(self, step: str) -> Iterator[Type]:
        """Yield the types of the outputs that the scenarios' mocks and events give a step."""
        for scenario in self._scenarios:
            for key, mocks in _mapping(scenario.get("mocks")).items():
                if step_named_in(key) == step:
                    yield from _types_under(mocks, "output")
            for action in self._callers(step):
                if isinstance(action, WaitEvent):
                    yield from _types_under(scenario.get("events"), "payload", "webhook")
                elif isinstance(action, IntegrationInvoke):
                    mocks = _mapping(scenario.get("hub")).get(action.config["path"])
                    yield from _types_under(mocks, "output")

    def _given_triggers(self) -> Iterator[Type]:
        """Yield the types of the triggers that the scenarios give."""
        for scenario in self._scenarios:
            trigger = _mapping(scenario.get("trigger"))
            yield from _types_under(trigger, "webhook", "payload")
            if "provider" in trigger or "payload" in trigger:
                yield _type_of_config(trigger)


def _type_of_config(value: Json) -> Type:
    """Return the type of a config once it is expanded.

    An expression gives text, so it has exactly the keys and kinds as written.
    """
    if isinstance(value, dict):
        return record(LazyFields(value, lambda key: _type_of_config(value[key])))
    if isinstance(value, list):
        return Type(["array"], positions=tuple(map(_type_of_config, value)))
    return Type([KIND_OF[type(value)]])


def _types_under(written: Json, *keys: str) -> Iterator[Type]:
    """Yield the types of the values that an entry, or each in a list, has under some keys."""
    for entry in map(_mapping, written if isinstance(written, list) else [written]):
        yield from (type_of_value(entry[key]) for key in keys if entry.get(key))


def _mapping(value: Json) -> dict[str, Json]:
    """Return the value if it is a dictionary, or else an empty one."""
    return value if isinstance(value, dict) else {}
