"""Values of the right shape that stand in for what only the platform could give."""

from copy import deepcopy

from tangle_lang.base.types import ANY, Type
from tangle_lang.base.values import Json
from tangle_lang.catalog.hub import Catalog
from tangle_lang.catalog.inference import type_of_schema
from tangle_lang.model.kinds import KINDS
from tangle_lang.semantic.tree import AgentRun, IntegrationInvoke, Notify, WorkflowRun

UNKNOWN_RESULT = {"placeholder": True}
"""It stands for an output of which nothing is known."""

_MARK = "<placeholder "
_DEEPEST = 4
_KNOWN: dict[str, Json] = {
    Notify.kind: {"status": 200},
    WorkflowRun.kind: {"status": "succeeded", "steps": []},
}


def marked(name: str) -> str:
    """Wrap a name in the marker that identifies placeholder text."""
    return f"{_MARK}{name}>"


def is_marked(text: str) -> bool:
    """Tell whether text contains a placeholder's marker."""
    return _MARK in text


def stand_in(kind: str, config: Json, name: str, catalog: Catalog) -> Json:
    """Return the plain placeholder of a call, whose texts are marked with `name`."""
    if kind in _KNOWN:
        return deepcopy(_KNOWN[kind])
    if kind == IntegrationInvoke.kind:
        return tool_result(config["path"], name, catalog)
    if kind == AgentRun.kind:
        return agent_output(config, name)
    shape = KINDS[kind].output
    return sample(shape, name) if shape.fields else dict(UNKNOWN_RESULT)


def agent_output(config: Json, name: str, text: str | None = None) -> Json:
    """Return what an agent with this config returns when it writes `text`."""
    topology = config.get("topology", {})
    output = {
        "text": marked(f"{name}.text") if text is None else text,
        "finalMessage": marked(f"{name}.finalMessage") if text is None else text,
        "traceRef": {"stepsPath": marked(f"{name}.traceRef.stepsPath")},
        "model": config.get("model", marked(f"{name}.model")),
        "usage": {},
        "costUsd": 0,
    }
    if "loop" in topology:
        return output | {"topology": "loop", "rounds": 1, "gatePassed": True}
    if models := topology.get("fanout", {}).get("models"):
        answers = [{"model": m, "text": output["text"], "status": "succeeded"} for m in models]
        return output | {"model": models[0], "winner": models[0], "models": answers}
    return output


def tool_result(path: str, name: str, catalog: Catalog) -> Json:
    """Make a placeholder result for a tool, from its output schema if it has one."""
    tool = catalog.tool(path)
    shape = tool and tool.output_schema and type_of_schema(tool.output_schema, closed=False)
    result = sample(shape, name) if shape and shape.kinds != ANY.kinds else {}
    return dict(UNKNOWN_RESULT) if result == {} else result


def sample(shape: Type, name: str, depth: int = _DEEPEST) -> Json:
    """Return the plainest value of a type. Each text in it says what it stands for."""
    if shape.values:
        return shape.values[0]
    if "string" in shape.kinds:
        return marked(name)
    if "object" in shape.kinds:
        fields = shape.fields if depth else {}
        return {key: sample(fields[key], f"{name}.{key}", depth - 1) for key in fields}
    plain: dict[str, Json] = {"array": [], "number": 0, "boolean": False}
    return next((value for kind, value in plain.items() if kind in shape.kinds), None)
