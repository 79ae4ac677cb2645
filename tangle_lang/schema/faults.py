"""Turns pydantic's errors into diagnostics: our words, exact spans, and one for each mistake."""

import re
from collections.abc import Iterator

from tangle_lang.base.source import KeyPath
from tangle_lang.base.values import KIND_OF
from tangle_lang.base.wording import (
    changes_unit,
    did_you_mean,
    is_certain_typo,
    listing,
    near_miss,
    quote,
    suggest,
)
from tangle_lang.diagnostics.findings import Diagnostic, Fix, Related
from tangle_lang.model.markers import Limit
from tangle_lang.schema.place import DocumentPlace
from tangle_lang.schema.rules import INVALID_VALUE, MISSING_KEY, UNKNOWN_KEY
from tangle_lang.schema.shape import ModelInfo, Shape
from tangle_lang.schema.validator import Problem
from tangle_lang.schema.wrong_type import wrong_type
from tangle_lang.syntax.editing import respell
from tangle_lang.syntax.flow import cut_by_comma, split_off
from tangle_lang.syntax.nodes import Broken, Mapping, Scalar


class Faults:
    """The diagnostics for one document's validation errors. It adds to the paths it is given."""

    def __init__(
        self,
        top: DocumentPlace,
        excused: set[KeyPath],
        unsure: set[KeyPath],
        misspelt: dict[KeyPath, str],
    ) -> None:
        self._top = top
        self.excused = excused
        """Keys that are at fault, or whose absence a reported fault explains."""
        self.unsure = unsure
        """Mappings with a key that may stand for any other."""
        self.misspelt = misspelt
        """The key that was meant, for each one that is a near miss of it."""
        self._claimed: set[KeyPath] = set()  # two misspellings are not both the same key

    def explain(
        self, errors: list[tuple[Problem, KeyPath]]
    ) -> Iterator[tuple[KeyPath, Diagnostic]]:
        """Yield one diagnostic for each mistake, with its path, starting with unknown keys."""
        for kind, path in errors:
            if kind == "unknown key" and path not in self.excused:
                yield path, self._unknown_key(self._top.child(*path))
        for kind, path in errors:
            place = self._top.child(*path)
            if kind == "unknown key" or path in self.excused:
                continue
            self.excused.add(path)
            if kind == "missing":
                if path[:-1] not in self.unsure:
                    yield path, _missing(place)
            elif not isinstance(place.node, Broken):
                yield path, _bad_value(place, kind)

    def _unknown_key(self, place: DocumentPlace) -> Diagnostic:
        """Report a key that its mapping does not allow."""
        owner, name = place.parent, str(place.path[-1])
        model, mapping = owner.shape.model, owner.node
        assert model
        assert isinstance(mapping, Mapping)
        key = mapping.keys[name]
        self.excused.add(place.path)
        if name == "<<":
            self.unsure.add(owner.path)
            advice = "repeat the keys here, or alias a whole value, as in `profile: *writer`"
            message = "the platform does not merge mappings with `<<`"
            return UNKNOWN_KEY.at(key.span, message, advice)
        if name in model.refused:
            if isinstance(place.node.value, dict | None):
                self.excused.update((*owner.path, kind) for kind in model.one_of)
            message = f"{quote(name)} is not allowed in {model.noun or owner.name}"
            return UNKNOWN_KEY.at(key.span, message, model.refused[name])
        if cut := cut_by_comma(place.source, mapping, name, owner.shape.fields):
            strays = split_off(place.source, mapping)
            self.excused.update((*owner.path, each) for each in strays)
            self.excused.update((*owner.path, re.split("[: ]", each)[0]) for each in strays)
            return UNKNOWN_KEY.at(key.span, *cut)
        return self._misspelt_or_misplaced(place, mapping, model)

    def _misspelt_or_misplaced(
        self, place: DocumentPlace, mapping: Mapping, model: ModelInfo
    ) -> Diagnostic:
        """Report an unknown key as a typo, or as a key at the wrong level.

        A near miss of a known key is tried first, then the wrong level, then a looser match.
        """
        owner, name = place.parent, str(place.path[-1])
        key = mapping.keys[name]
        absent = (other for other in owner.shape.fields if other not in mapping.keys)
        free = [other for other in absent if (*owner.path, other) not in self._claimed]
        meant = near_miss(name, free, model.synonyms)
        if not meant:
            if misplaced := self._belongs_inside(place, key) or self._belongs_outside(place, key):
                return misplaced
            meant = suggest(name, free)
        self._claimed.add((*owner.path, meant or name))
        lacking = None if meant else _only_absent_key(owner.shape, mapping)
        stands_for = meant or lacking
        explained = (stands_for,) if stands_for else model.one_of
        self.excused.update((*owner.path, other) for other in explained)
        remedy = did_you_mean(meant, _other_advice(owner.shape, mapping, name, lacking))
        message = f"{model.noun or owner.name} has no key {quote(name)}"
        if meant and changes_unit(name, meant):
            advice = f"write {quote(meant)}, and convert the value: {owner.shape.fields[meant].doc}"
            return UNKNOWN_KEY.at(key.span, message, advice)
        fix = _rename(place, key, meant)
        if fix and meant and near_miss(name, [meant]):
            self.misspelt[place.path] = meant
        return UNKNOWN_KEY.at(key.span, message, remedy, fix)

    def _belongs_inside(self, place: DocumentPlace, key: Scalar) -> Diagnostic | None:
        """Report a key that belongs inside a sibling, or inside a missing required key."""
        owner, name = place.parent, str(place.path[-1])
        mapping = owner.node
        assert isinstance(mapping, Mapping)
        for sibling, field in owner.shape.fields.items():
            inner = owner.child(sibling)
            fields = inner.declared.choose({}).fields
            is_wanted = field.required or mapping.get(sibling)
            if not is_wanted or name not in fields or inner.node.get(name):
                continue
            strays = [k for k in mapping.keys if k in fields and k not in owner.shape.fields]
            self.excused.update((*base.path, k) for base in (owner, inner) for k in strays)
            if inner.node.value is None:
                self.excused.add(inner.path)
            others = [Related(mapping.keys[k].span, "so does this") for k in strays if k != name]
            message = f"{quote(name)} belongs inside {quote(sibling)}"
            advice = f"indent it under `{sibling}:`"
            return UNKNOWN_KEY.at(key.span, message, advice, related=others)
        return None

    def _belongs_outside(self, place: DocumentPlace, key: Scalar) -> Diagnostic | None:
        """Report a key that belongs one level further out."""
        owner, name = place.parent, str(place.path[-1])
        outer = owner.parent
        model = outer.shape.model
        if not owner.path or not model or name not in outer.shape.fields or name in model.one_of:
            return None
        if outer.node.get(name):
            return None
        self.excused.add((*outer.path, name))
        message = f"{quote(name)} belongs beside {owner.name}, not inside it"
        return UNKNOWN_KEY.at(key.span, message, f"line it up with {owner.name}")


def _only_absent_key(shape: Shape, mapping: Mapping) -> str | None:
    """Return the one missing required key, if the mapping has just one unknown key too.

    The two then count as a single mistake.
    """
    absent = [
        key for key, field in shape.fields.items() if field.required and key not in mapping.keys
    ]
    strangers = mapping.keys.keys() - shape.fields.keys() if len(absent) == 1 else ()
    return absent[0] if len(strangers) == 1 else None


def _other_advice(shape: Shape, mapping: Mapping, name: str, lacking: str | None) -> str:
    """Return help for an unknown key that resembles no absent one."""
    if lacking:
        return f"it needs {quote(lacking)}: {shape.fields[lacking].doc}"
    if taken := near_miss(name, [key for key in shape.fields if key in mapping.keys]):
        return f"{quote(taken)} is already set here; remove one of them"
    return f"its keys are {listing(shape.fields)}" if shape.fields else "write `{}`"


def _rename(place: DocumentPlace, key: Scalar, meant: str | None) -> Fix | None:
    """Return the fix that renames a key, if the key that was meant can take its value."""
    if not meant:
        return None
    wanted = place.parent.shape.fields[meant].shape.choose(place.node.value)
    fits = not wanted.options and wanted.kind in (None, KIND_OF[type(place.node.value)])
    safe = is_certain_typo(str(key.value), meant, place.parent.shape.fields)
    return respell(key, meant, safe=safe) if fits else None


def past_limit(place: DocumentPlace, limit: Limit) -> Diagnostic:
    """Report a value that breaks a limit."""
    message = f"{place.name} {limit.complaint(place.node.value)}"
    advice = limit.advice(place.node.value)
    return INVALID_VALUE.at(place.value_span, message, advice, path=place.path)


def _missing(place: DocumentPlace) -> Diagnostic:
    """Report a required key that is missing."""
    owner = place.parent
    field = owner.shape.fields[str(place.path[-1])]
    message = f"{owner.name} needs {quote(field.key)}"
    advice = f"add {quote(field.key)}: {field.doc}"
    return MISSING_KEY.at(owner.head, message, advice, path=place.path)


def _bad_value(place: DocumentPlace, kind: Problem) -> Diagnostic:
    """Report a value that breaks a limit, is none of the choices, or has the wrong type."""
    node, shape = place.node, place.shape
    if kind == "limit":
        return past_limit(place, next(each for each in shape.limits if not each.allows(node.value)))
    if shape.values and (text := node.text()):
        meant = suggest(text.value, shape.values)
        message = f"{place.name} must be {place.declared}, not {quote(text.value)}"
        fix = respell(text, meant, safe=is_certain_typo(text.value, meant or "", shape.values))
        others = (respell(text, each, safe=False) for each in shape.values if each != meant)
        return INVALID_VALUE.at(
            place.value_span, message, did_you_mean(meant), fix, alternatives=filter(None, others)
        )
    return wrong_type(place)
