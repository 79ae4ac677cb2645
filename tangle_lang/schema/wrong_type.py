"""Words for a value of the wrong type, and how it could be written as the right one."""

import re

from tangle_lang.base.source import Span
from tangle_lang.base.values import KIND_NAMES, KIND_OF
from tangle_lang.base.wording import listing, quote
from tangle_lang.diagnostics.findings import Diagnostic, Fix, replace
from tangle_lang.model.markers import Between, Role
from tangle_lang.schema.place import DocumentPlace
from tangle_lang.schema.rules import WRONG_TYPE
from tangle_lang.schema.shape import Shape
from tangle_lang.syntax.flow import split_off
from tangle_lang.syntax.nodes import Mapping, Scalar
from tangle_lang.syntax.scalars import as_scalar, quoted, resolve

_Remedy = tuple[str | None, Fix | None]
_NOT_NAMES = ("all", "any", "none", "nothing", "no", "off", "nil", "null")
_BOOLEANS = {"yes": "true", "on": "true", "no": "false", "off": "false"}


def wrong_type(place: DocumentPlace) -> Diagnostic:
    """Report a value of the wrong type, with advice and perhaps a fix."""
    node, shape = place.node, place.declared
    if not place.path and node.value is None:
        return WRONG_TYPE.at((0, 0), "the file is empty", f"it needs {_required_keys(shape)}")
    advice, fix = _conversion(place)
    message = f"{place.name} must be {shape}, {_what_it_is(place)}"
    return WRONG_TYPE.at(place.value_span, message, advice, fix, path=place.path)


def _what_it_is(place: DocumentPlace) -> str:
    """Return the end of a message that says what the value is instead."""
    node = place.node
    if not isinstance(node, Scalar) or node.style:
        return f"not {KIND_NAMES[KIND_OF[type(node.value)]]}"
    raw = place.source[node.span]
    return f"not {quote(raw)}" if raw else "but it has no value"


def _conversion(place: DocumentPlace) -> _Remedy:
    """Return advice, and perhaps a fix, for writing a value as the right type."""
    node = place.node
    remedy = None
    if node.start == node.end:
        remedy = _from_nothing(place)
    elif isinstance(node, Scalar):
        remedy = _from_text(place, node) if isinstance(node.value, str) else _to_text(place)
    return remedy or (_restructuring(place), None)


def _from_nothing(place: DocumentPlace) -> _Remedy:
    """Return the remedy for a key that has no value."""
    if _comment_follows(place):
        return "YAML reads a `#` after a space as a comment; put the value in quotes", None
    mapping = place.declared.choose({})
    if mapping.kind == "object" and not (_required_keys(mapping) or place.node.flow):
        return _write(place.node.span, " {}", safe=bool(mapping.model))
    return _restructuring(place) or "give it a value, or remove it", None


def _to_text(place: DocumentPlace) -> _Remedy | None:
    """Return the remedy for a number, boolean or null where text is wanted."""
    text, node = place.declared.choose(""), place.node
    if text.kind != "string" or text.values or text.role is Role.DURATION:
        return None
    if unmet := [limit for limit in text.limits if not limit.allows(place.source[node.span])]:
        return f"write {unmet[0]}", None
    return _write(node.span, quoted(place.source[node.span]), safe=node.value is not None)


def _from_text(place: DocumentPlace, node: Scalar) -> _Remedy | None:
    """Return the remedy for text where another type is wanted."""
    shape, raw = place.declared, place.source[node.span]
    if shape.kind in ("number", "boolean"):
        if "${" in node.value:
            return "an expression always gives text; write the value itself", None
        bare = _BOOLEANS.get(node.value.lower(), node.value.strip())
        if KIND_OF[type(resolve(bare))] == shape.kind:
            # `"1.000"` is a thousand in much of the world.
            return _write(node.span, bare, safe=not re.search(r"\.\d{3}$", bare))
    if shape.kind == "array" and shape.item.choose("").kind == "string" and "\n" not in raw:
        owner = place.parent.node  # Inside `{ }`, the rest of `a,b` has become a key.
        is_cut = isinstance(owner, Mapping) and split_off(place.source, owner)
        items = ", ".join(as_scalar(item.strip(), flow=True) for item in node.value.split(","))
        return _write(node.span, f"[{items}]", safe=_is_one_name(node.value) and not is_cut)
    if shape.role is Role.CONDITION:
        return "write a comparison, such as `{ path: trigger.tier, op: eq, value: gold }`", None
    if shape.model and node.value in shape.model.one_of and not _needs_keys(shape, node.value):
        return _write(node.span, f"{{ {node.value}: {{}} }}", safe=True)
    return None


def _is_one_name(text: str) -> bool:
    """Tell whether text can only be a list of one.

    `github slack` may be two, and `none` no entry.
    """
    return bool(re.fullmatch(r"[\w-]+", text)) and text.lower() not in _NOT_NAMES


def _needs_keys(shape: Shape, key: str) -> bool:
    """Tell whether `key: {}` would still be at fault."""
    inner = shape.fields[key].shape
    return not inner.model or bool(_required_keys(inner))


def _restructuring(place: DocumentPlace) -> str | None:
    """Return advice for a value whose form is wrong, such as a list for a mapping."""
    shape, value = place.shape, place.node.value
    if bounds := [limit for limit in shape.limits if isinstance(limit, Between)]:
        return f"write a bare number, {bounds[0]}"
    if shape.kind == "boolean":
        return "write `true` or `false`"
    if shape.kind == "array":
        return "start each entry with `- `"
    mapping = place.declared.choose({})
    if mapping.model and isinstance(value, list):
        return "write one mapping, with no `- `"
    if mapping.kind == "object" and not mapping.model:
        return "put the value under a key of your own; an expression alone gives text"
    if mapping.fields:
        needed = _required_keys(mapping)
        return f"it needs {needed}" if needed else f"its keys are {listing(mapping.fields)}"
    return "put the value in quotes" if shape.kind == "string" and place.node.flow else None


def _required_keys(shape: Shape) -> str:
    """List in words the keys that a mapping of this shape needs."""
    if shape.model and shape.model.one_of:
        return f"one of {listing(shape.model.one_of, 'or')}"
    return listing(key for key, field in shape.fields.items() if field.required)


def _comment_follows(place: DocumentPlace) -> bool:
    """Tell whether a value was taken for a comment, as `#ops` is."""
    rest = place.source.text[place.node.end : place.source.line_at(place.node.end)[1]].strip()
    return rest.startswith("#") and not rest.startswith("# ")


def _write(span: Span, text: str, *, safe: bool) -> tuple[str, Fix]:
    """Return the advice and the fix that write some text over a span."""
    shown = quote(text.strip())
    return f"write {shown}", replace(span, text, f"Write {shown}", safe=safe)
