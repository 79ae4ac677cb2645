"""The models in words: for hover, and for the manual's tables."""

from collections.abc import Iterator

from tangle_lang.base.values import compact_json
from tangle_lang.base.wording import listing
from tangle_lang.schema.shape import Field, ModelInfo, Shape


def value_in_words(field: Field) -> str:
    """Describe a field's type, limits and default in Markdown."""
    shape = field.shape
    parts = [str(shape), *_limits(shape)]
    if vocabulary := shape.vocabulary or shape.item.vocabulary:
        names = ", ".join(f"`{name}`" for name in vocabulary.names)
        parts.append(f"{'one of' if vocabulary.is_closed else 'known'}: {names}")
    if field.required:
        parts.append("**required**")
    if field.default is not None:
        default = field.default if isinstance(field.default, str) else compact_json(field.default)
        parts.append(f"default `{default}`")
    return "; ".join(parts)


def key_tables(root: ModelInfo) -> Iterator[str]:
    """Yield a Markdown section for a model and for each that it holds."""
    titles = {root: _title(root, "")}
    pending = [root]
    while pending:
        model = pending.pop()
        inner = []
        rows = ["| Key | Value | Meaning |", "|---|---|---|"]
        for key, field in model.fields.items():
            held = next(_models(field.shape), None)
            if held and held not in titles and held.fields:
                titles[held] = _title(held, f"{key} in {titles[model].split(' in ')[0].lower()}")
                inner.append(held)
            link = f" See [{titles[held]}](#{_anchor(titles[held])})." if held in titles else ""
            rows.append(f"| `{key}` | {value_in_words(field)} | {field.doc}{link} |")
        pending += reversed(inner)
        yield from (f"## {titles[model]}", model.doc, "\n".join(rows))
        if rules := "\n".join(_rules(model)):
            yield rules


def _limits(shape: Shape) -> list[str]:
    """List a shape's limits in words, leaving out that text may not be empty."""
    own = [*shape.limits, *(limit for option in shape.options.values() for limit in option.limits)]
    words = [str(limit) for limit in dict.fromkeys(own)]
    words += [f"each {limit}" for limit in shape.item.limits]
    return [each for each in words if not each.endswith("not empty")]


def _models(shape: Shape) -> Iterator[ModelInfo]:
    """Yield the models that a shape holds directly, in a list or in a union."""
    if shape.model:
        yield shape.model
    elif shape.kind in ("array", "object"):
        yield from _models(shape.item)
    for option in shape.options.values():
        yield from _models(option)


def _title(model: ModelInfo, otherwise: str) -> str:
    """Return the heading of a model's section."""
    return model.kind or model.noun.replace("`", "").capitalize() or otherwise


def _anchor(title: str) -> str:
    """Return the Markdown anchor of a heading."""
    return title.lower().replace(".", "").replace(" ", "-")


def _rules(model: ModelInfo) -> Iterator[str]:
    """Yield a Markdown list item for each of a model's cross-field rules."""
    if model.one_of:
        yield f"- Exactly one of {listing(model.one_of, 'or')}."
    for rule in model.rules:
        yield f"- {rule.message[0].upper()}{rule.message[1:]}: {rule.help}."
