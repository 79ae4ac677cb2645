"""Makes up texts, numbers and times that suit a field's name. No two of them are equal."""

import random
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import TypeVar

from tangle_lang.base.values import Json, number
from tangle_lang.runtime.engine.clock import timestamp
from tangle_lang.scenarios.realistic.names import Sense

_T = TypeVar("_T")

_WORDS = (
    *("amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "harbor", "indigo", "juniper"),
    *(
        "kelp",
        "lagoon",
        "maple",
        "nectar",
        "onyx",
        "prairie",
        "quartz",
        "ridge",
        "sierra",
        "tundra",
    ),
)
_THINGS = ("export", "checkout", "search", "sign-in", "invoice", "report", "upload", "dashboard")
_TROUBLES = ("is slow", "shows old data", "needs a second try", "has moved", "looks different")
_RANGES: dict[Sense, tuple[int, int]] = {
    "id": (100_000, 999_999),
    "number": (100, 999),
    "money": (1200, 9900),
    "count": (3, 40),
}
TIMES: tuple[Sense, ...] = ("past", "future", "day", "stamp")
NUMBERS: tuple[Sense, ...] = ("number", "money", "count", "share")
_MOST_TRIES = 20


class Scalars:
    """A seeded source of texts, numbers and times, each different from those before."""

    def __init__(self, seed: int, now: datetime) -> None:
        self._random = random.Random(seed)
        self._now = now
        self._given: set[object] = set()

    def text(self, sense: Sense) -> str:
        """Make up a new text of some sense, such as an email address."""
        if sense in NUMBERS:
            return str(self.number(sense))
        return self._fresh(lambda: self._time(sense) if sense in TIMES else self._text(sense))

    def number(self, sense: Sense, near: float | None = None) -> Json:
        """Make a number, of about the size of `near` if that is given."""
        draw = self._random
        if sense in TIMES and near is None:
            return self._fresh(lambda: int(self._moment(sense).timestamp()))
        if (near is None and sense == "share") or (near and 0 < abs(near) < 1):
            return self._fresh(lambda: number(draw.randint(11, 97) / 100))
        low, high = _RANGES.get(sense, (11, 99))
        if near and abs(near) > 1:
            low, high = sorted((int(near * 1.2) + 1, int(near * 1.9) + 20))
        return self._fresh(lambda: draw.randint(low, high))

    def _fresh(self, make: Callable[[], _T]) -> _T:
        """Draw until a value is new. A small range may run out, and then repeats."""
        for _ in range(_MOST_TRIES):
            if (value := make()) not in self._given:
                break
        self._given.add(value)
        return value

    def _moment(self, sense: Sense) -> datetime:
        """Pick a random time 1 to 20 hours in the past, or in the future if asked."""
        offset = timedelta(minutes=self._random.randint(60, 20 * 60))
        return self._now + (offset if sense == "future" else -offset)

    def _time(self, sense: Sense) -> str:
        """Make up a date or a time, as text."""
        if sense == "day":
            return (self._now - timedelta(days=self._random.randint(1, 6))).date().isoformat()
        if sense == "stamp":
            return f"{int(self._moment(sense).timestamp())}.{self._random.randint(1, 999):04}00"
        return timestamp(self._moment(sense)).replace(".000", "")

    def _text(self, sense: Sense) -> str:
        """Draw a text of some sense."""
        draw = self._random
        word, other, count = draw.choice(_WORDS), draw.choice(_WORDS), draw.randint(10, 99)
        title = f"The {word.title()} {draw.choice(_THINGS)} {draw.choice(_TROUBLES)}"
        texts: dict[Sense, str] = {
            "email": f"{word}{count}@{other}.example",
            "url": f"https://{word}.example/{other}/{count}",
            "phone": f"+120255501{count}",
            "sha": f"{draw.getrandbits(160):040x}",
            "id": f"{word[:3]}_{draw.getrandbits(24):06x}",
            "repository": f"{word}/{other}-{count}",
            "branch": f"{word}/{other}-{count}",
            "path": f"src/{word}/{other}.ts",
            "version": f"{count // 10}.{count % 10}.{draw.randint(0, 9)}",
            "currency": draw.choice(("usd", "eur", "gbp")),
            "title": title,
            "prose": f"{title} since the {other.title()} update. It was seen {count} times today.",
        }
        return texts.get(sense, f"{word}-{count}")
