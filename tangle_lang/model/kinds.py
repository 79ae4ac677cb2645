"""The kinds of action: where each may stand, and what it gives. This imports no pydantic."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from tangle_lang.base.types import (
    ANY,
    BOOLEAN,
    NUMBER,
    OPEN_OBJECT,
    STRING,
    Type,
    array,
    exactly,
    one_of,
    record,
)
from tangle_lang.base.wording import listing

Family = Literal["leaf", "fan-out", "decision", "wait", "undocumented"]
"""Decides where a kind may stand, and whether it takes `retry` and `onError`."""


class ActionKind(NamedTuple):
    """What is true of every action of one kind. The keys of its config are on its model."""

    name: str
    family: Family
    output: Type = ANY
    """What it gives when it succeeds. The typer narrows this where the config tells more."""
    output_doc: str = ""
    """Describes an output whose fields `output` does not list."""
    output_synonyms: Mapping[str, str] = {}
    operands: tuple[tuple[str, ...], ...] = ()
    """The values of its config that say what it works on, and so must not be empty."""

    def output_in_words(self) -> str:
        """Describe the action's output, or else list its fields."""
        return self.output_doc or listing(self.output.fields)


FAILURE = record(
    {
        "status": one_of("failed").documented("Set when the step failed."),
        "error": STRING.documented("Why the step failed."),
    },
    required=["status", "error"],
)
"""The output of any step that failed."""

LOOP_FIELDS = {
    "topology": one_of("loop").documented("Set when the agent ran as a loop."),
    "rounds": NUMBER.documented("How many rounds the loop took."),
    "gatePassed": BOOLEAN.documented("Whether the agent reported that it was done."),
}
"""What a `loop` topology adds to an agent's output."""

FANOUT_ANSWER = record(
    {
        "model": STRING.documented("The model that answered."),
        "text": STRING.documented("What it wrote."),
        "status": STRING.documented("How its attempt ended."),
    },
    required=["model", "status"],
)
FANOUT_FIELDS = {
    "winner": ANY.documented("The answer that was chosen."),
    "models": array(FANOUT_ANSWER).documented("Each model's answer."),
}
"""What a `fanout` topology adds to an agent's output."""

_AGENT = record(
    {
        "text": STRING.documented("What the agent wrote."),
        "finalMessage": STRING.documented("The agent's last message."),
        "traceRef": record(
            {"stepsPath": STRING.documented("What `trace.analyze` takes.")}, "partial"
        ).documented("Where the run's trace is kept."),
        "evaluation": OPEN_OBJECT.documented("A typed model's answers."),
        "usage": OPEN_OBJECT.documented("The tokens that the step used."),
        "costUsd": NUMBER.documented("What the step cost."),
        "model": STRING.documented("The model that answered."),
    },
    required=["text"],
)
_ANALYSIS = record(
    {
        "findings": array().documented("Empty when the analyst found nothing."),
        "rootCauses": ANY.documented("What lies behind the findings."),
        "analyzedAt": STRING.documented("When the analyst ran."),
    },
    required=["findings", "analyzedAt"],
)
_CHOICE = record(
    {
        "choice": STRING.documented("The option that was picked."),
        "note": STRING.documented("What the approver added."),
        "timedOut": BOOLEAN.documented("Whether the timeout picked it."),
    },
    required=["choice", "timedOut"],
)
_WAITED = record(
    {"waited": exactly(True).documented("Always true."), "seconds": NUMBER.documented("How long.")},
    required=["waited", "seconds"],
)
_CHILD_RUN = record(
    {
        "status": Type(["string"], constants=("succeeded",), doc="How the child ended."),
        "steps": array().documented("The outputs of the child's steps, by position."),
    },
    required=["status", "steps"],
)
_SANDBOX = record({"sandboxId": STRING.documented("The sandbox's id.")}, required=["sandboxId"])
_SNAPSHOT = record({"snapshotId": STRING.documented("The snapshot's id.")}, required=["snapshotId"])
_DELIVERED = record(
    {"status": Type(["number"], constants=tuple(range(200, 300)), doc="The HTTP status.")},
    required=["status"],
)
_RESULTS = "each with `status`, `output` and `error`"

KINDS = {
    kind.name: kind
    for kind in [
        ActionKind(
            "agent.run",
            "leaf",
            _AGENT,
            output_synonyms=dict.fromkeys(["output", "outputs", "result"], "text"),
            operands=(("source", "repo"),),
        ),
        ActionKind("script.run", "leaf", output_doc="what the script returns"),
        ActionKind("sandbox.spawn", "leaf", _SANDBOX),
        ActionKind("sandbox.snapshot", "leaf", _SNAPSHOT, operands=(("sandbox",),)),
        ActionKind(
            "integration.invoke", "leaf", output_doc="the provider's response, with no wrapper"
        ),
        ActionKind("notify", "leaf", _DELIVERED),
        ActionKind("trace.analyze", "leaf", _ANALYSIS, operands=(("trace",),)),
        ActionKind(
            "decision",
            "decision",
            _CHOICE,
            output_synonyms=dict.fromkeys(["answer", "option"], "choice"),
            operands=(("line", "id"), ("line", "member")),
        ),
        ActionKind("wait.timer", "wait", _WAITED),
        ActionKind("wait.event", "wait", output_doc="the delivery's payload"),
        ActionKind("workflow.run", "wait", _CHILD_RUN, operands=(("workflow",),)),
        ActionKind("parallel", "fan-out", output_doc=f"`branches`, {_RESULTS}"),
        ActionKind("foreach", "fan-out", output_doc=f"`items`, {_RESULTS}", operands=(("items",),)),
        ActionKind("line.send", "undocumented", output_doc="not documented"),
    ]
}
