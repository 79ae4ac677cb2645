"""What every model is made of."""

from collections.abc import Callable, Mapping
from types import UnionType
from typing import Annotated, Any, ClassVar, Literal, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter
from pydantic.alias_generators import to_camel
from pydantic_core import CoreSchema, PydanticCustomError, core_schema

from tangle_lang.base.values import KIND_OF, Json, Kind
from tangle_lang.model.cross_field import Never
from tangle_lang.model.markers import Vocabulary

_T = TypeVar("_T")


class Model(BaseModel):
    """A YAML mapping with fixed keys. Its docstring is shown to users."""

    model_config = ConfigDict(
        extra="forbid", strict=True, defer_build=True, alias_generator=to_camel
    )

    noun: ClassVar[str] = ""
    """What messages call it, where the key above it would not do."""
    one_of: ClassVar[tuple[str, ...]] = ()
    """Keys of which it has exactly one."""
    other_keys: ClassVar[Vocabulary | None] = None
    """Set when `one_of` may be incomplete."""
    rules: ClassVar[tuple[Never, ...]] = ()
    refused: ClassVar[Mapping[str, str]] = {}
    """Keys that authors expect here, each with what to write instead."""
    synonyms: ClassVar[Mapping[str, str]] = {}
    """Other tools' names for its keys."""


def required(doc: str, key: str | None = None) -> Any:
    return Field(description=doc, alias=key)


def optional(doc: str, default: Json = None, key: str | None = None) -> Any:
    """A key that may be left out, and then reads as `default`. It may not be set to null."""
    return Field(default, description=doc, alias=key)


def members_of(annotation: Any) -> tuple[Any, ...]:
    is_union = get_origin(annotation) in (Union, UnionType)
    return get_args(annotation) if is_union else (annotation,)


def kind_of_annotation(annotation: Any) -> Kind:
    origin = get_origin(annotation)
    if origin is Annotated:
        return kind_of_annotation(get_args(annotation)[0])
    if origin is Literal:
        return KIND_OF[type(get_args(annotation)[0])]
    return KIND_OF.get(origin or annotation, "object")


class _ByKind:
    def __get_pydantic_core_schema__(self, source: Any, _handler: Any) -> CoreSchema:
        members = {kind_of_annotation(member): member for member in members_of(source)}
        validators: dict[type, Callable[[Json], Any]] = {}

        def validate(value: Json) -> Any:
            if type(value) not in validators:
                validators[type(value)] = _validator(members.get(KIND_OF[type(value)]))
            return validators[type(value)](value)

        return core_schema.no_info_plain_validator_function(validate)


def _validator(member: Any) -> Callable[[Json], Any]:
    if member is None:
        raise PydanticCustomError("wrong_type", "")
    if isinstance(member, type) and issubclass(member, Model):
        member.model_rebuild()
        return member.__pydantic_validator__.validate_python
    return TypeAdapter(member, config=ConfigDict(strict=True)).validator.validate_python


ByKind = Annotated[_T, _ByKind()]
"""Validates a value against the one member of a union that is of its kind: text, list or mapping.

So a fault gives one error, not one for each member. Each member's validator is built when a file
first needs it, which is why single models are wrapped in this too: it halves the start-up cost.
"""
