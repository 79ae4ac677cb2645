"""What every model is made of."""

from collections.abc import Mapping
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from tangle_lang.base.values import Json
from tangle_lang.model.cross_field import Never


class Model(BaseModel):
    """A YAML mapping with fixed keys. Its docstring is shown to users."""

    model_config = ConfigDict(
        extra="forbid", strict=True, defer_build=True, alias_generator=to_camel
    )

    noun: ClassVar[str] = ""
    """What messages call it, where the key above it would not do."""
    one_of: ClassVar[tuple[str, ...]] = ()
    """Keys of which it has exactly one."""
    rules: ClassVar[tuple[Never, ...]] = ()
    refused: ClassVar[Mapping[str, str]] = {}
    """Keys that authors expect here, each with what to write instead."""
    synonyms: ClassVar[Mapping[str, str]] = {}
    """Other tools' names for its keys."""


def required(doc: str, key: str | None = None) -> Any:
    """Declare a model's required key, with its help text."""
    return Field(description=doc, alias=key)


def optional(doc: str, default: Json = None, key: str | None = None) -> Any:
    """Declare a model's optional key, which reads as `default` if left out. It may not be null."""
    return Field(default, description=doc, alias=key)
