"""Values of the right shape that stand in for what only the platform could give."""

from copy import deepcopy

from tangle_lang.base.types import ANY, Type
from tangle_lang.base.values import Json
from tangle_lang.catalog.hub import Catalog
from tangle_lang.catalog.inference import type_of_schema
from tangle_lang.model.workflow import KINDS
from tangle_lang.runtime.results import Call
from tangle_lang.runtime.world import World

_MARK = "<placeholder "
_DEEPEST = 4
_KNOWN: dict[str, Json] = {
    "notify": {"status": 200},
    "workflow.run": {"status": "succeeded", "steps": []},
}


def marked(name: str) -> str:
    return f"{_MARK}{name}>"


def is_marked(text: str) -> bool:
    return _MARK in text


def output_of(call: Call, world: World) -> Json:
    output = stand_in(call.kind, call.input, call.key, world.options.catalog)
    if call.kind == "trace.analyze":
        return output | {"analyzedAt": world.clock.timestamp}
    if call.kind == "sandbox.snapshot":
        return {"sandboxId": call.input["sandbox"]}
    return output


def stand_in(kind: str, config: Json, name: str, catalog: Catalog) -> Json:
    if kind in _KNOWN:
        return deepcopy(_KNOWN[kind])
    if kind == "integration.invoke":
        return tool_result(config["path"], name, catalog)
    shape = KINDS[kind].output
    if kind == "agent.run" and "loop" in config.get("topology", ()):
        return sample(shape, name) | {"topology": "loop", "rounds": 1, "gatePassed": True}
    return sample(shape, name) if shape.fields else {"placeholder": True}


def tool_result(path: str, name: str, catalog: Catalog) -> Json:
    tool = catalog.tool(path)
    shape = tool and tool.output_schema and type_of_schema(tool.output_schema, closed=False)
    result = sample(shape, name) if shape and shape.kinds != ANY.kinds else {}
    return {"placeholder": True} if result == {} else result


def sample(shape: Type, name: str, depth: int = _DEEPEST) -> Json:
    """The plainest value of a type. Each text in it says what it stands for."""
    if shape.values:
        return shape.values[0]
    if "string" in shape.kinds:
        return marked(name)
    if "object" in shape.kinds:
        fields = shape.fields if depth else {}
        return {key: sample(fields[key], f"{name}.{key}", depth - 1) for key in fields}
    plain: dict[str, Json] = {"array": [], "number": 0, "boolean": False}
    return next((value for kind, value in plain.items() if kind in shape.kinds), None)
