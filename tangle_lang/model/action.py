"""The base of every action kind."""

from collections.abc import Mapping
from typing import ClassVar, Literal

from tangle_lang.base.types import ANY, STRING, Type, one_of, record
from tangle_lang.base.wording import listing
from tangle_lang.model.base import Model

Family = Literal["leaf", "fan-out", "decision", "wait", "undocumented"]
"""Decides where a kind may stand, and whether it takes `retry` and `onError`."""

FAILURE = record(
    {
        "status": one_of("failed").documented("Set when the step failed."),
        "error": STRING.documented("Why the step failed."),
    }
)
"""The output of any step that failed."""


class ActionConfig(Model):
    """What stands under an action's key."""

    kind: ClassVar[str]
    family: ClassVar[Family] = "leaf"
    output: ClassVar[Type] = ANY
    """When it succeeds. `analysis.typer` narrows this where the config tells more."""
    output_doc: ClassVar[str] = ""
    """For an output that `output` does not list the fields of."""
    output_synonyms: ClassVar[Mapping[str, str]] = {}

    @classmethod
    def output_in_words(cls) -> str:
        return cls.output_doc or listing(cls.output.fields)
