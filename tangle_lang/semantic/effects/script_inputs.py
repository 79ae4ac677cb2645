"""Works out the text that a script builds for a tool's input."""

from collections.abc import Mapping

from tangle_lang.base.values import Json
from tangle_lang.semantic.effects.records import COMPUTED, Effect
from tangle_lang.semantic.tree import ScriptRun


def inputs_of(effect: Effect) -> Mapping[str, Json]:
    """Return a call's inputs, with a script's constants and the step's own `input` filled in.

    The result is likely and not sure, since a script can change its argument.
    """
    script = effect.action
    if not isinstance(script, ScriptRun) or COMPUTED not in effect.inputs.values():
        return effect.inputs
    from tangle_lang.scripts.analysis import analyze_script
    from tangle_lang.scripts.flow import pieces_of

    code, given = script.config["source"], script.config.get("input")
    calls = [each.input for each in analyze_script(code).tool_calls if each.span == effect.span]
    if len(calls) != 1 or not calls[0] or not calls[0].fields:
        return effect.inputs
    texts = (
        {k: v for k, v in given.items() if isinstance(v, str)} if isinstance(given, dict) else {}
    )
    return {
        name: "".join(COMPUTED if p is None else p for p in pieces_of(code, field.span, texts))
        if value == COMPUTED and (field := calls[0].fields.get(name))
        else value
        for name, value in effect.inputs.items()
    }
