"""`integration.invoke`, and the checks that the Hub makes first. These need a catalog."""

from collections.abc import Iterable

from tangle_lang.base.source import KeyPath
from tangle_lang.base.values import Json
from tangle_lang.catalog.hub import Catalog, Tool
from tangle_lang.catalog.inputs import InputFault, input_faults
from tangle_lang.runtime.actions.replies import placeholder_for, wait_out
from tangle_lang.runtime.engine.context import ActionContext
from tangle_lang.runtime.engine.requests import Invoke, Process
from tangle_lang.runtime.placeholders import is_marked
from tangle_lang.runtime.results import Call, Failure
from tangle_lang.semantic.tree import Action


def invoke_tool(action: Action, call: Call, context: ActionContext) -> Process[Json]:
    """Call a Hub tool for an action, and return its output or a placeholder."""
    config = call.input
    admit_step(config, (each.at for each in action.templates), context.run.options.catalog)
    as_app = config["identity"] == "app"
    given = config.get("input", {})
    reply = yield Invoke(config["path"], given, context, call.id, as_app)
    if (yield from wait_out(reply, call, context)):
        return reply.output
    return placeholder_for(call, context)


def refusal(code: str, reason: str) -> Failure:
    """Build the Hub's refusal of a call.

    The message repeats the code, since a failed step's output has only a message.
    """
    return Failure(code, f"{code}: {reason}")


def admit_step(config: Json, templates: Iterable[KeyPath], catalog: Catalog) -> None:
    """Run `admit` on a step's config, whose expressions stood at the paths in `templates`."""
    expanded = {at[1:] for at in templates if at[0] == "input"}
    as_app = config.get("identity") == "app"
    admit(config["path"], config.get("input", {}), catalog, expanded, as_app)


def admit(
    path: str, given: Json, catalog: Catalog, expanded: Iterable[KeyPath] = (), as_app: bool = False
) -> None:
    """Raise the `Failure` with which the Hub would refuse a call."""
    if catalog.builtin or is_marked(path):
        return
    if catalog.rules_out(path):
        raise refusal("HUB_NOT_FOUND", f"the Hub has no tool `{path}`")
    if not (tool := catalog.tool(path)):
        return
    # The App's token stands in for the owner's connection, and so for its policies.
    if tool.policy == "deny" and not as_app:
        raise refusal("HUB_POLICY_DENIED", f"your Hub policy denies `{path}`")
    if tool.input_schema is not None and (faults := _faults(tool, given, set(expanded))):
        raise refusal("HUB_INVALID_INPUT", "; ".join(fault.message for fault in faults))


def _faults(tool: Tool, given: Json, expanded: set[KeyPath]) -> list[InputFault]:
    """List the certain faults in a tool's input.

    An expression satisfies any type, but where text is wanted, what it gave must fit.
    """
    excused = {at for at in expanded if is_marked(_at(given, at))}
    while True:
        faults = input_faults(tool, given, templated=False, unchecked=excused)
        # A fault of the whole may come from an expression inside one of its alternatives.
        unsure = {
            at
            for fault in faults
            for at in expanded - excused
            if fault.kind == "invalid" and _may_be_its_type(fault, at)
        }
        if not unsure:
            return [fault for fault in faults if fault.certain]
        excused |= unsure


def _may_be_its_type(fault: InputFault, at: KeyPath) -> bool:
    """Tell whether a fault may come from the type of the expression at `at`."""
    return fault.mistyped if fault.path == at else at[: len(fault.path)] == fault.path


def _at(value: Json, path: KeyPath) -> Json:
    """Return the nested value at a path of keys."""
    for key in path:
        value = value[key]
    return value
