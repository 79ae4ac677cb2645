"""Derives shapes from pydantic models."""

from collections.abc import Iterable
from functools import cache
from threading import Lock
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from tangle_lang.base.values import KIND_OF
from tangle_lang.model.base import Model
from tangle_lang.model.markers import Limit, Role, Vocabulary
from tangle_lang.schema.shape import Field, ModelInfo, Shape

_infos: dict[type[Model], ModelInfo] = {}
_deriving = Lock()  # A model is in `_infos` before it has its fields, which no thread may see.


def shape_of(model: type[Model]) -> Shape:
    """Derive the shape of a pydantic model.

    The workflow's own is ready made in `language`, which spares importing pydantic.
    """
    with _deriving:
        return _root_shape(model)


@cache
def _root_shape(model: type[Model]) -> Shape:
    """Derive the shape of a top-level model."""
    return _shape(model, ())


def _shape(annotation: Any, inherited: Iterable[object]) -> Shape:
    """Derive the shape of a type annotation, with its limits, role and vocabulary."""
    markers = list(inherited)
    if get_origin(annotation) is Annotated:
        annotation, *own = get_args(annotation)
        markers = own + markers
    marks: dict[str, Any] = {
        "limits": tuple(each for each in markers if isinstance(each, Limit)),
        "role": next((each for each in markers if isinstance(each, Role)), None),
        "vocabulary": next((each for each in markers if isinstance(each, Vocabulary)), None),
    }
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        members = (_shape(member, markers) for member in arguments)
        return Shape(options={member.kind: member for member in members}, **marks)
    if origin is Literal:
        return Shape(KIND_OF[type(arguments[0])], values=arguments, **marks)
    if origin in (list, dict):
        return Shape(KIND_OF[origin], item=_shape(arguments[-1], ()), **marks)
    if annotation is Any:
        return Shape(**marks)
    if annotation in KIND_OF:
        return Shape(KIND_OF[annotation], is_integer=annotation is int, **marks)
    return Shape("object", model=_info(annotation), **marks)


def _info(model: type[Model]) -> ModelInfo:
    """Describe a model and its fields, once for each model."""
    if model not in _infos:
        _infos[model] = ModelInfo(
            model.model_config.get("title") or model.__name__,
            " ".join((model.__doc__ or "").split()),
            kind=getattr(model, "kind", ""),
            noun=model.noun,
            one_of=model.one_of,
            rules=model.rules,
            refused=model.refused,
            synonyms=model.synonyms,
            is_open=model.model_config.get("extra") == "allow",
        )
        _infos[model].add(*_fields(model))
    return _infos[model]


def _fields(model: type[Model]) -> Iterable[Field]:
    """Yield a `Field` for each key of a model."""
    if not model.__pydantic_fields_complete__:  # It refers to itself.
        model.model_rebuild()
    for name, info in model.model_fields.items():
        shape = _shape(info.annotation, info.metadata)
        doc = info.description or (shape.model.doc if shape.model else "")
        default = None if info.is_required() else info.default
        yield Field(info.alias or name, shape, doc, info.is_required(), default)
