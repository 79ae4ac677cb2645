"""The type of what a script returns."""

from tangle_lang.base.types import ANY, Type
from tangle_lang.semantic.tree import Action


def output_type(script: Action) -> Type:
    """Type the output of a `script.run`. For the editor, it may be `Unknown` and lack a source."""
    return ANY
