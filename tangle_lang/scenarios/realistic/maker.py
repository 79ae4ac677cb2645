"""Makes up a value from its name, its type, its sample and what the workflow asks of it."""

import re
from base64 import b64encode
from collections.abc import Iterator
from datetime import datetime
from itertools import islice, pairwise

from tangle_lang.base.types import ANY, Type
from tangle_lang.base.values import KIND_OF, Json, as_text, compact_json, same
from tangle_lang.expressions.conditions import MISSING
from tangle_lang.scenarios.realistic.demand import Demand
from tangle_lang.scenarios.realistic.names import Sense, sense_of
from tangle_lang.scenarios.realistic.patterns import examples_of
from tangle_lang.scenarios.realistic.scalars import NUMBERS, TIMES, Scalars

_ITEMS = (3, 2, 2)
"""The length of a list, of a list inside that one, and so on."""
LONGEST_LIST = 30
LONGEST_TEXT = 600
_MOST_FIELDS_UNASKED = 3
_LONGEST_WHOLE_SAMPLE = 600
_MOST_CONSTANTS = 12
_MOST_MARKS = 3
_PUNCTUATION = ("{", "}", "[", "]", "```")
"""A script looks for these to find JSON in a text."""


class Maker:
    """A maker of values that all differ, so that two swapped fields show."""

    def __init__(self, seed: int, now: datetime) -> None:
        self._scalars = Scalars(seed, now)
        self._open: list[Demand] = []
        """The demands that enclose the value being made. Merging may have tied them in a loop."""
        self._lists = 0

    def value(self, name: str, demand: Demand, shape: Type = ANY, sample: Json = MISSING) -> Json:
        """Make a value, or return `MISSING` for one that is ordinarily absent, such as an error."""
        demand = demand.root
        if demand in self._open:
            return MISSING
        if sample is not MISSING and not isinstance(sample, dict | list):
            return sample
        if sample is MISSING and sense_of(name) == "absent" and self._open:
            return MISSING
        return self.present(name, demand, shape, sample)

    def present(self, name: str, demand: Demand, shape: Type = ANY, sample: Json = MISSING) -> Json:
        """Make a value, also where there is ordinarily none."""
        demand = demand.root
        kind = _kind_for(name, demand, shape) if sample is MISSING else KIND_OF[type(sample)]
        if kind == "string":
            return self._text(name, demand, shape)
        if kind not in ("object", "array"):
            return self._scalar(name, demand, kind)
        self._open.append(demand)
        try:
            make = self._object if kind == "object" else self._list
            return make(name, demand, shape, sample)
        finally:
            self._open.pop()

    def alternatives(self, name: str, value: Json, demand: Demand, shape: Type = ANY) -> list[Json]:
        """List other realistic values that a reader tells apart from this one, or `MISSING`."""
        found = self._alternatives(name, value, demand.root, shape)
        return [each for each in found if not (each is value or _is_same(each, value))]

    def untidy(self, value: Json, demand: Demand) -> Iterator[tuple[str, Json]]:
        """Yield each untidy form of a value that the workflow handles, with a description.

        Examples are mixed case, spaces around it and a repeated item.
        """
        demand = demand.root
        if isinstance(value, list) and value and "unique" in demand.hints:
            yield "repeats an item", [*value, value[0]]
        if not isinstance(value, str) or demand.is_structured:
            return
        if "cased" in demand.hints:
            yield "is in mixed case", value.title().swapcase()
        if "trimmed" in demand.hints:
            yield "has spaces around it", f" {value} "
        for mark, parts in [each for each in demand.marks if each[0]][:_MOST_MARKS]:
            if mark not in value:
                words = (self._scalars.text("word") for _ in range(2))
                yield f"holds {compact_json(mark)}", mark.join([value, *words])
            head, *rest = value.split(mark)
            for part in map(as_text, parts.constants[:_MOST_MARKS] if rest else ()):
                yield f"starts with {part}", mark.join([part, *rest])
                yield f"ends with {part}", mark.join([head, *rest[:-1], part])
        sought = [piece for _, piece in demand.sought]
        for verdict in (each for each in demand.verdicts if sought and each not in sought):
            yield f"holds {verdict}", f"{self._scalars.text('title')} {verdict}"

    def last_replies(self, name: str, reply: Json, demand: Demand) -> list[Json]:
        """List replies that end a loop which asks again: an empty page, then another status."""
        emptied = _emptied(reply)
        found = [reply, emptied, self._plain_like(name, emptied, demand)]
        return [later for earlier, later in pairwise(found) if later != earlier]

    def longer(self, name: str, value: Json, demand: Demand, shape: Type = ANY) -> Json:
        """Make a text or a list longer than it is cut to, unless that would be very long."""
        if not isinstance(value, str | list) or (isinstance(value, str) and demand.is_structured):
            return value
        most = LONGEST_TEXT if isinstance(value, str) else LONGEST_LIST
        cuts = [each for cut in demand.root.cuts for each in cut.root.literals if type(each) is int]
        length = min(max(cuts, default=-1) + 1, most)
        return self.resized(name, value, length, demand, shape) if length > len(value) else value

    def resized(self, name: str, value: Json, length: int, demand: Demand, shape: Type) -> Json:
        """Cut a text or a list to a length, or add to it."""
        if isinstance(value, str):
            while len(value) < length:
                value += f" {self._scalars.text('title')}."
            return value[:length]
        item, kind = demand.root.item or Demand(), shape.element() or ANY
        more = [self.present(name, item, kind) for _ in range(length - len(value))]
        return [*value, *more][:length]

    def _alternatives(self, name: str, value: Json, demand: Demand, shape: Type) -> Iterator[Json]:
        """Yield other values to try in place of one, given how the workflow uses it."""
        if value is MISSING or value is None:
            yield self.present(name, demand, shape)
        elif isinstance(value, bool):
            yield not value
        elif isinstance(value, list):
            yield from ([], value[:1], *([*value, text] for _, text in demand.sought))
        elif not isinstance(value, dict):
            constants = demand.constants[:_MOST_CONSTANTS]
            yield from map(as_text, constants) if isinstance(value, str) else constants
            if isinstance(value, str):
                yield from self._other_texts(name, demand, shape)
                yield from _with_another_piece(value, demand)
                yield from _with_known_parts(value, demand)
            elif constants or "tested" in demand.hints:
                yield from (0, self._scalars.number(sense_of(name)))
        if demand.hints & {"optional", "tested"} and not isinstance(value, bool):
            yield MISSING

    def _other_texts(self, name: str, demand: Demand, shape: Type) -> Iterator[str]:
        """Yield other texts that a reader would tell apart."""
        marked = list(self._marked_texts(name, demand))
        yield from marked
        if shape.values:
            tested = demand.constants
            yield from islice((each for each in shape.values if each not in tested and tested), 1)
        elif marked or demand.constants or demand.is_structured:
            yield self._scalars.text(sense_of(name))

    def _object(self, name: str, demand: Demand, shape: Type, sample: Json) -> Json:
        """Make up an object with the fields that are read."""
        given = sample if isinstance(sample, dict) else {}
        made = dict(given) if len(compact_json(given)) <= _LONGEST_WHOLE_SAMPLE else {}
        for key in list(demand.fields) or _plain_fields(shape):
            if inner := shape.field(key):
                asked = demand.fields.get(key) or Demand()
                made[key] = self.value(key, asked, inner, given.get(key, MISSING))
        if not made and "keyed" in demand.hints:
            keys = [self._scalars.text("word") for _ in range(_ITEMS[-1])]
            made = {key: self.value(name, demand.part(), ANY) for key in keys}
        return {key: each for key, each in made.items() if each is not MISSING}

    def _list(self, name: str, demand: Demand, shape: Type, sample: Json) -> Json:
        """Make up a short list."""
        given = sample if isinstance(sample, list) else []
        count = _ITEMS[min(self._lists, len(_ITEMS) - 1)]
        count = count if shape.positions is None else len(shape.positions)
        item = demand.item or Demand()
        self._lists += 1
        made = [
            self.value(name, item, shape.element(at) or ANY, given[at] if given[at:] else MISSING)
            for at in range(count)
        ]
        if (
            self._lists > 1 and made[1:] and shape.positions is None and not given
        ):  # such as an issue's labels
            made[1:] = [self._plain_like(name, made[1], item)]
        self._lists -= 1
        return [each for each in made if each is not MISSING]

    def _plain_like(self, name: str, value: Json, demand: Demand) -> Json:
        """Replace each text that is tested for, so that one item alone decides such a test."""
        if isinstance(value, dict):
            return {
                k: self._plain_like(k, v, demand.field(k)) if k in demand.root.fields else v
                for k, v in value.items()
            }
        is_tested = isinstance(value, str) and value in demand.constants
        return self._scalars.text(sense_of(name)) if is_tested else value

    def _scalar(self, name: str, demand: Demand, kind: str) -> Json:
        """Make up a number, a boolean or null."""
        constants = [each for each in _usual(demand) if KIND_OF[type(each)] == kind]
        if kind == "boolean":
            return sense_of(name) != "rare flag"
        if kind == "null" or any(constants):
            return next(filter(None, constants), None)
        limits = (each for each in demand.limits if KIND_OF[type(each)] == "number")
        return self._scalars.number(_sense(name, demand), next(filter(None, limits), None))

    def _text(self, name: str, demand: Demand, shape: Type) -> str:
        """Make up a text that suits its name, its type and what is looked for in it."""
        if "base64" in demand.hints and "base64" not in demand.part().hints:
            return b64encode(self._text(name, demand.part(), ANY).encode(errors="replace")).decode()
        if demand.is_structured and not demand.patterns:
            return self._json_text(name, demand)
        constants = [each for each in _usual(demand) if isinstance(each, str) and each]
        allowed = [each for each in constants if not shape.values or each in shape.values]
        if allowed or shape.values:
            return [*allowed, *(shape.values or ())][0]
        if "number" in demand.hints and not demand.patterns:
            return as_text(self._scalar(name, demand, "number"))
        plain = self._scalars.text(_sense(name, demand))
        if demand.patterns and not demand.is_structured and matches(demand.patterns[0][0], plain):
            return plain
        if not demand.patterns and all(m == "split" and p in plain for m, p in demand.sought):
            return plain
        return next(self._marked_texts(name, demand), plain)

    def _json_text(self, name: str, demand: Demand) -> str:
        """Make up an object or array that meets a demand, and return it as JSON text."""
        shape = Type(
            ["array" if demand.root.item and not demand.root.fields else "object"], coverage="open"
        )
        return compact_json(self.present(name, demand, shape))

    def _marked_texts(self, name: str, demand: Demand) -> Iterator[str]:
        """Yield a text for each thing that is looked for in it."""
        if demand.is_structured and demand.patterns:
            yield self._json_text(name, demand)
        for pattern, captures in demand.patterns:
            if captures.is_structured:
                text = self._json_text(name, captures)
                yield next((each for each in examples_of(pattern, text) if text in each), text)
            for capture in captures.constants[:_MOST_CONSTANTS]:
                yield from _capturing(pattern, as_text(capture))
            yield from (self._padded(each, pattern) for each in examples_of(pattern))
        is_prose = sense_of(name) in ("prose", "title")
        for method, piece in demand.sought[:_MOST_CONSTANTS]:
            if piece not in _PUNCTUATION:
                rest, gap = self._scalars.text("title" if is_prose else "word"), " " * is_prose
                tail = [self._scalars.text("word")] if method == "split" else []
                yield gap.join([piece, rest] if method == "startsWith" else [rest, piece, *tail])

    def _padded(self, example: str, pattern: str) -> str:
        """Make an example distinct, by adding a word wherever its pattern has no anchor."""
        word = self._scalars.text("word").partition("-")[0]
        if "$" not in pattern:
            return f"{example}{'' if example.endswith(('/', '-', '_')) else ' '}{word}"
        return example if "^" in pattern else f"{word}{'' if example[:1] in './' else ' '}{example}"


def _with_another_piece(text: str, demand: Demand) -> list[str]:
    """Add to a text that holds one sought piece each other piece, such as a second verdict."""
    pieces = [piece for how, piece in demand.sought[:_MOST_CONSTANTS] if how == "includes"]
    words = [each for each in pieces if each not in _PUNCTUATION]
    is_marked = any(each in text for each in words)
    return [f"{text} {each}" for each in words if is_marked and each not in text]


def _capturing(pattern: str, capture: str) -> list[str]:
    """Make an example in which a pattern's first group takes a text, if that group can."""
    is_understood = any(matches(pattern, each) for each in examples_of(pattern))
    examples = examples_of(pattern, capture)[:1]
    return [each for each in examples if not is_understood or matches(pattern, each)]


def _with_known_parts(text: str, demand: Demand) -> Iterator[str]:
    """Make each value that a text's parts are tested for its first part, and then its second.

    The name of a command is such a value.
    """
    marks = [each for each in demand.marks if each[0]][:_MOST_MARKS]
    known = ((as_text(part), mark) for mark, parts in marks for part in parts.constants if part)
    for part, mark in islice(known, _MOST_CONSTANTS):
        first, *rest = text.split(mark)
        yield mark.join([part, first, *rest])
        yield mark.join([first, part, *rest])


def _emptied(page: Json) -> Json:
    """Turn a reply into a last page, with no items and nothing that points to more."""
    if not isinstance(page, dict):
        return [] if isinstance(page, list) else page
    kept = (key for key in page if sense_of(key) != "absent")
    return {key: sense_of(key) != "rare flag" and _emptied(page[key]) for key in kept}


def matches(pattern: str, text: str) -> bool:
    """Tell whether a text matches, as far as Python understands a JavaScript pattern."""
    try:
        return "[[" not in pattern and bool(re.search(pattern, text))
    except re.error:
        return False


def _usual(demand: Demand) -> list[Json]:
    """Return the constants that a value is compared with, unless it should differ from them."""
    return [] if "differs" in demand.hints else demand.constants


def _is_same(one: Json, other: Json) -> bool:
    """Tell whether two values are both present and equal."""
    return one is not MISSING and other is not MISSING and same(one, other)


def _sense(name: str, demand: Demand) -> Sense:
    """Guess a field's meaning from its name, or as a past time if it is used as a time."""
    sense = sense_of(name)
    return "past" if "time" in demand.hints and sense not in TIMES else sense


def _kind_for(name: str, demand: Demand, shape: Type) -> str:
    """Choose the first kind that the uses, and then the name, suggest and the type allows."""
    wanted = [*_structures(demand), demand.scalar_kind, *_kinds_by_name(name, demand)]
    if demand.constants in (["true"], ["false"]) and "serialised" in demand.hints:
        wanted.insert(0, "boolean")
    wanted += ["string", "number", "boolean", "object", "array"]
    return next((each for each in wanted if each and each in shape.kinds), "null")


def _structures(demand: Demand) -> list[str]:
    """List the kinds, a list or an object, that a demand's uses suggest, the likeliest first."""
    is_parsed, is_serialised = "parsed" in demand.hints, "serialised" in demand.hints
    if not demand.is_structured:
        return ["array"] if is_parsed and is_serialised else []
    # A script that takes either a list or an object around one ties the two in a loop.
    is_list = not demand.fields or any(each.root is demand for each in demand.fields.values())
    kinds = ["array", "object"] if is_list and demand.item else ["object", "array"]
    return ["string", *kinds] if is_parsed and not is_serialised else kinds


def _kinds_by_name(name: str, demand: Demand) -> Iterator[str]:
    """Yield the JSON kinds that a field's name and uses suggest."""
    sense = _sense(name, demand)
    if "sized" in demand.hints and name.endswith("s"):
        yield "array"
    if sense in NUMBERS or ("ordered" in demand.hints and sense not in TIMES):
        yield "number"
    if sense in ("flag", "rare flag"):
        yield "boolean"


def _plain_fields(shape: Type) -> list[str]:
    """Choose a few fields for an object that is passed on whole."""
    plain = (key for key in shape.fields if not shape.fields[key].kinds & {"object", "array"})
    return list(islice(plain, _MOST_FIELDS_UNASKED))
