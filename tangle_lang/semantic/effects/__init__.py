"""The one account of what a step does: its calls, posts, pushes, children and uses of state."""

from tangle_lang.semantic.effects.actions import effects_of, effects_within, outside_writes
from tangle_lang.semantic.effects.calls import call_effect, input_role
from tangle_lang.semantic.effects.records import Effect, Via

__all__ = [
    "Effect",
    "Via",
    "call_effect",
    "effects_of",
    "effects_within",
    "input_role",
    "outside_writes",
]
