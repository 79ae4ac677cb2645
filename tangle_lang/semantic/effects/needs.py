"""Which values of its config an action cannot do without."""

from tangle_lang.base.source import KeyPath
from tangle_lang.catalog.keys import words
from tangle_lang.catalog.tool_facts import tool_facts
from tangle_lang.model.kinds import KINDS
from tangle_lang.semantic.effects.actions import effects_of
from tangle_lang.semantic.effects.calls import plain_name
from tangle_lang.semantic.effects.records import Effect
from tangle_lang.semantic.environment import Environment
from tangle_lang.semantic.tree import Action


def needs_value(action: Action, at: KeyPath, environment: Environment) -> bool:
    """Tell whether a value is a required input, a recipient, a whole message or the like."""
    if at in KINDS[action.kind].operands:
        return True
    for effect in effects_of(action, environment):
        if effect.via == "notify" and at[0] == "payload":
            return (len(at) == 2 and len(effect.inputs) == 1) or _is_recipient(at[-1])
        is_input = len(at) == 2 or (len(at) == 3 and isinstance(at[2], int))
        if effect.via == "tool" and effect.at == ("path",) and at[0] == "input" and is_input:
            return _needs_input(effect, str(at[1]), environment)
    return False


def _needs_input(call: Effect, name: str, environment: Environment) -> bool:
    """Tell whether a tool call cannot do without an input: required, a recipient or its text."""
    if _is_recipient(name) or ("message" in call.traits and name in tool_facts().message_inputs):
        return True
    tool = environment.tool(call.tool or "")
    if tool and isinstance(tool.input_schema, dict):
        return name in tool.input_schema.get("required", ())
    return any(each in tool_facts().essential_endings for each in words(name)[-1:])


def _is_recipient(name: str | int) -> bool:
    """Tell whether a tool input's name denotes a recipient or an address."""
    facts = tool_facts()
    return plain_name(str(name)) in (*facts.recipient_inputs, *facts.address_inputs)
