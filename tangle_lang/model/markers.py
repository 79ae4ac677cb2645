"""`Annotated` markers: what a value means, and the limits on it."""

import math
import re
from collections.abc import Mapping
from enum import Enum, auto
from functools import cached_property
from typing import Self

from tangle_lang.base.times import DURATION, UNITS, duration_text, milliseconds
from tangle_lang.base.values import Json, utf8_length, utf16_length
from tangle_lang.base.wording import plural, quote


class Role(Enum):
    """What a value is, beyond its type. Checks, completion and hover look values up by role."""

    CONDITION = auto()
    PATH = auto()
    """A bare path, as in a condition."""
    LITERAL = auto()
    """Text in an action's config in which `${…}` is not expanded."""
    STEP_ID = auto()
    STEP_REFERENCE = auto()
    DURATION = auto()
    CRON = auto()
    TIME_ZONE = auto()
    PROVIDER = auto()
    EVENT = auto()
    SUB_ACTION = auto()
    TOOL = auto()
    OPTION = auto()
    """One of the options of the decision around it."""


class Marker:
    """An annotation that keeps its arguments, so that a generated module can make it again."""

    arguments: tuple[object, ...]
    keywords: dict[str, object]

    def __new__(cls, *arguments: object, **keywords: object) -> Self:
        marker = super().__new__(cls)
        marker.arguments, marker.keywords = arguments, keywords
        return marker


class Vocabulary(Marker):
    """The names that we know, with their meanings."""

    def __init__(
        self,
        noun: str,
        names: Mapping[str, str],
        synonyms: Mapping[str, str] | None = None,
        *,
        is_closed: bool = False,
        is_negatable: bool = False,
        refused: Mapping[str, str] | None = None,
    ) -> None:
        self.noun = noun
        self.names = names
        self.synonyms = synonyms or {}
        self.is_closed = is_closed
        """Whether the platform is known to have no other name."""
        self.is_negatable = is_negatable
        """Whether authors try a negated name, such as `!contains`, where `not:` is needed."""
        self.refused = refused or {}
        """Names that authors expect, each with what to write instead."""


class Limit(Marker):
    """A bound on one value: its test, its words and its JSON Schema clause."""

    def allows(self, value: Json) -> bool:
        """Tell whether a value is within this limit."""
        raise NotImplementedError

    def complaint(self, value: Json) -> str:
        """Return the words that follow the value's name in the message for a broken limit."""
        return f"must be {self}, not {quote(value)}"

    def advice(self, value: Json) -> str | None:
        """Return what to write instead, or None if the complaint already says."""
        return None

    def clause(self) -> dict[str, Json]:
        """Return the limit as JSON Schema keywords."""
        raise NotImplementedError


class Between(Limit):
    """An inclusive range of numbers."""

    def __init__(self, least: float, most: float | None = None) -> None:
        self.least = least
        self.most = most

    def allows(self, value: Json) -> bool:
        """Tell whether a number is finite and within the inclusive bounds."""
        return bool(self.least <= value < math.inf and (self.most is None or value <= self.most))

    def advice(self, value: Json) -> str:
        """Suggest a replacement for a number that is out of range."""
        if not math.isfinite(value):
            return "write a finite number"
        return f"the nearest allowed value is {self.least if value < self.least else self.most}"

    def clause(self) -> dict[str, Json]:
        """Return the JSON Schema keywords for the minimum and maximum."""
        return {"minimum": self.least} | ({} if self.most is None else {"maximum": self.most})

    def __str__(self) -> str:
        return f"at least {self.least}" if self.most is None else f"{self.least} to {self.most}"


class Above(Between):
    """A range that does not include `least` itself."""

    def allows(self, value: Json) -> bool:
        """Tell whether a number is above the minimum and no more than the maximum."""
        return value != self.least and super().allows(value)

    def advice(self, value: Json) -> str:
        """Suggest a replacement for a number that is out of range."""
        return (
            f"write a number above {self.least}" if value <= self.least else super().advice(value)
        )

    def clause(self) -> dict[str, Json]:
        """Return the JSON Schema keywords for the exclusive minimum and the maximum."""
        limits = {"exclusiveMinimum": self.least, "maximum": self.most}
        return {keyword: each for keyword, each in limits.items() if each is not None}

    def __str__(self) -> str:
        return f"above {self.least}" + ("" if self.most is None else f" and at most {self.most}")


class Length(Limit):
    """The length of text, in UTF-16 units as the platform counts it, or else in UTF-8 bytes."""

    def __init__(self, least: int, most: int | None = None, unit: str = "character") -> None:
        self.least = least
        self.most = most
        self.unit = unit
        self._measure = utf8_length if unit == "byte" else utf16_length

    def allows(self, value: Json) -> bool:
        """Tell whether a string's length is within the bounds."""
        return len(value) >= self.least and (not self.most or self._measure(value) <= self.most)

    def complaint(self, value: Json) -> str:
        """Return the error message for a string that is empty or too long."""
        if not value:
            return "must not be empty"
        return f"may hold {self}, and has {self._measure(value):,}"

    def advice(self, value: Json) -> str:
        """Suggest how to fix a string that is empty or too long."""
        if not value or not self.most:
            return "give it a value"
        return f"shorten it by {plural(self._measure(value) - self.most, self.unit)}"

    def clause(self) -> dict[str, Json]:
        """Return the JSON Schema keywords for the bounds on length."""
        return {"minLength": self.least} | ({"maxLength": self.most} if self.most else {})

    def __str__(self) -> str:
        return f"at most {plural(self.most, self.unit)}" if self.most else "not empty"


class Entries(Limit):
    """The number of entries in a list or a mapping."""

    def __init__(self, least: int, most: int | None = None) -> None:
        self.least = least
        self.most = most

    def allows(self, value: Json) -> bool:
        """Tell whether the number of entries is within the bounds."""
        return self.least <= len(value) <= (self.most or len(value))

    def complaint(self, value: Json) -> str:
        """Return the error message for too few or too many entries."""
        return f"must have {self}, and has {len(value) or 'none'}"

    def advice(self, value: Json) -> str:
        """Say how many entries to add or remove."""
        if len(value) < self.least:
            return f"add {plural(self.least - len(value), 'entry')}"
        return f"remove {plural(len(value) - (self.most or 0), 'entry')}"

    def clause(self) -> dict[str, Json]:
        """Return the JSON Schema keywords for the bounds on the number of items."""
        return {"minItems": self.least} | ({"maxItems": self.most} if self.most else {})

    def __str__(self) -> str:
        if self.most is None:
            return f"at least {plural(self.least, 'entry')}"
        if self.least:
            return f"{self.least} to {self.most} entries"
        return f"at most {self.most} entries"


class Distinct(Limit):
    """The limit that no entry of a list stands twice."""

    def allows(self, value: Json) -> bool:
        """Tell whether a list has no duplicates."""
        return len(set(map(repr, value))) == len(value)

    def complaint(self, value: Json) -> str:
        """Return the error message for a duplicate entry."""
        return "has the same entry twice"

    def advice(self, value: Json) -> str:
        """Suggest how to fix a duplicate entry."""
        return "remove or change one of them"

    def clause(self) -> dict[str, Json]:
        """Return the JSON Schema keyword that requires unique items."""
        return {"uniqueItems": True}

    def __str__(self) -> str:
        return "all different"


class Matches(Limit):
    """The limit that a text matches a pattern.

    `pattern` must mean the same in Python and JavaScript, and match from `^` to `$`.
    """

    def __init__(self, pattern: str, words: str, example: str = "") -> None:
        self.pattern = pattern
        self.words = words
        self.example = example

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        """Return the pattern as a compiled regular expression."""
        return re.compile(self.pattern)

    def allows(self, value: Json) -> bool:
        """Tell whether the whole string matches the pattern."""
        return self._compiled.fullmatch(value) is not None

    def advice(self, value: Json) -> str | None:
        """Suggest an example that matches the pattern, if there is one."""
        return f"write it like `{self.example}`" if self.example else None

    def clause(self) -> dict[str, Json]:
        """Return the JSON Schema keyword for the pattern."""
        return {"pattern": self.pattern}

    def __str__(self) -> str:
        return self.words


class SigningKeyId(Matches):
    def complaint(self, value: Json) -> str:
        """Word the fault without repeating the value, which may be the secret itself."""
        if value.startswith("whsec_"):
            return "holds a key's secret value, which every reader could copy; rotate that key"
        return f"must be {self}"


class Lasts(Limit):
    """A duration: milliseconds, or digits with a unit. `least` is a power of ten."""

    def __init__(self, least: int, most: int | None = None) -> None:
        self._range = Between(least, most)
        self.least = least
        self.most = most

    def allows(self, value: Json) -> bool:
        """Tell whether a value is a valid duration within the bounds."""
        length = milliseconds(value)
        return length is not None and self._range.allows(length)

    def complaint(self, value: Json) -> str:
        """Return the error message for a duration that is malformed or out of range."""
        if (length := milliseconds(value)) is None:
            units = "`ms`, `s`, `m`, `h` or `d`"
            return f"must be a number of milliseconds, or digits and {units}, not {quote(value)}"
        actual = duration_text(length) if length > 0 else f"{length}ms"
        return f"must be {self}, and is {actual}"

    def advice(self, value: Json) -> str:
        """Explain how to write a duration."""
        return "write one number and its unit, like `90s` or `20m`; a bare number is milliseconds"

    def clause(self) -> dict[str, Json]:
        """Return the JSON Schema keywords for a duration within the bounds."""
        if self.most is None:
            not_zero = f"^(?!0+[a-z]){DURATION[1:]}"
            return self._range.clause() | {"pattern": not_zero if self.least else DURATION}
        forms = [
            f"({_numbers_up_to(self.most // size, len(str(max(1, self.least // size))))}){unit}"
            for unit, size in UNITS.items()
            if size <= self.most
        ]
        return self._range.clause() | {"pattern": f"^0*({'|'.join(forms)})$"}

    def __str__(self) -> str:
        least = duration_text(self.least)
        return f"{least} to {duration_text(self.most)}" if self.most else f"at least {least}"


def _numbers_up_to(most: int, fewest_digits: int) -> str:
    """Return a regular expression for the positive numbers up to `most`."""
    digits = str(most)
    forms = [f"[1-9][0-9]{{{size - 1}}}" for size in range(fewest_digits, len(digits))]
    for at, digit in enumerate(map(int, digits)):
        lowest = 0 if at else 1
        if digit > lowest:
            forms.append(f"{digits[:at]}[{lowest}-{digit - 1}][0-9]{{{len(digits) - at - 1}}}")
    return "|".join([*forms, digits])
