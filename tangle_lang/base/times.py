"""Durations, instants and time zones, as workflows write them."""

import re
from datetime import datetime
from functools import cache

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.values import Json

DURATION = r"^([0-9]{1,15})(ms|s|m|h|d)$"
UNITS = {"d": 86_400_000, "h": 3_600_000, "m": 60_000, "s": 1000, "ms": 1}
_INSTANT = lazy_pattern(
    r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:[0-5]\d)", re.IGNORECASE | re.ASCII
)


def milliseconds(duration: Json) -> int | None:
    """Convert a duration to milliseconds, or return None if it is not one.

    A duration is a number of milliseconds, or digits with a unit.
    """
    if isinstance(duration, str) and (found := re.fullmatch(DURATION, duration)):
        return int(found[1]) * UNITS[found[2]]
    return duration if type(duration) is int else None


def duration_text(total: int) -> str:
    """Format milliseconds in the units that people read: `1h 30m`."""
    parts = []
    for unit, size in UNITS.items():
        count, total = divmod(total, size)
        parts += [f"{count}{unit}"] if count else []
    return " ".join(parts) or "0s"


def written_duration(total: int) -> str:
    """Write milliseconds as a file holds them, in the largest unit that fits: `90m`."""
    unit = next(name for name, size in UNITS.items() if total % size == 0) if total else "s"
    return f"{total // UNITS[unit]}{unit}"


def instant(text: str) -> datetime | None:
    """Parse an RFC 3339 time with an offset, or return None."""
    try:
        return datetime.fromisoformat(text.upper()) if _INSTANT.fullmatch(text) else None
    except ValueError:
        return None


@cache
def time_zones() -> dict[str, str]:
    """Map the lower-case form of every IANA zone to its name.

    JavaScript takes a zone in any case.
    """
    from pathlib import Path

    import tzdata

    names = Path(tzdata.__file__).with_name("zones").read_text(encoding="utf-8").split()
    return {name.lower(): name for name in names if name != "Factory"}
