"""Cron schedules: whether they are valid, when they fire, and what they say."""

import heapq
import re
from calendar import monthrange
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import groupby
from typing import NamedTuple
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from cronsim.cronsim import Field
from cronsim.explain import explain

from tangle_lang.base.source import Span
from tangle_lang.base.wording import plural, quote

FIELDS = {
    "minute": (Field.MINUTE, "0 to 59"),
    "hour": (Field.HOUR, "0 to 23"),
    "day of month": (Field.DAY, "1 to 31"),
    "month": (Field.MONTH, "1 to 12 or JAN to DEC"),
    "day of week": (Field.DOW, "0 to 7 or SUN to SAT"),
}
_SECOND = {"second": (Field.SECOND, "0 to 59")}
_MACROS = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}
_IN_DAY = re.compile("LW|[LW]", re.IGNORECASE)
_IN_WEEKDAY = re.compile("[L#]", re.IGNORECASE)
_NEAREST_WORKDAY = re.compile(r"(?<![^,])([0-9]+)W(?![^,])", re.IGNORECASE)
"""Such as `15W`, which cronsim does not read."""
_WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
_LONGEST = 1000
_LONGEST_CLOCK_CHANGE = timedelta(hours=3)


class CronFault(NamedTuple):
    span: Span
    message: str
    help: str


def five_fields(cron: str) -> list[str]:
    """Return a valid schedule's minute, hour, day, month and weekday.

    A macro and `?` are spelt out.
    """
    return _fields(cron)[-len(FIELDS) :]


def field_spans(cron: str) -> list[Span]:
    """Return where each of `five_fields` is written. A macro stands for them all."""
    spans = _spans(cron)
    return spans * len(FIELDS) if len(spans) == 1 else spans[-len(FIELDS) :]


def undocumented_form(cron: str) -> CronFault | None:
    """Return a fault for syntax that common cron parsers take but the platform's docs omit."""
    spans, plain = _spans(cron), f"write {quote(' '.join(five_fields(cron)))}"
    lead = "the platform documents only five plain fields, and"
    if len(spans) == 1:
        return CronFault(spans[0], f"{lead} may not take {quote(cron.strip())}", plain)
    if span := _relative_day(cron):  # No five plain fields say the same.
        advice = "fire on every day that could be meant, and test the date in a `script.run`"
        return CronFault(span, f"{lead} may not take {quote(cron[slice(*span)])}", advice)
    if len(spans) > len(FIELDS):
        return CronFault(spans[0], f"{lead} may not take a field for seconds", plain)
    if (at := cron.find("?")) >= 0:
        return CronFault((at, at + 1), f"{lead} may not take `?`", plain)
    return None


def _relative_day(cron: str) -> Span | None:
    """Find an `L`, `W` or `#`, which names a day by its place in the month."""
    _, _, day, _, weekday = field_spans(cron)
    found = _IN_DAY.search(cron, *day) or _IN_WEEKDAY.search(cron, *weekday)
    return found.span() if found else None


def fault_in(cron: str) -> CronFault | None:
    """Return the first fault that makes a cron schedule invalid, or None."""
    if len(cron) > _LONGEST:
        message = f"this is longer than {_LONGEST} characters"
        return CronFault((0, len(cron)), message, "write ranges and steps instead of lists")
    if cron.strip().lower() in _MACROS:
        return None
    spans = _spans(cron)
    expected = _SECOND | FIELDS if len(spans) > len(FIELDS) else FIELDS
    if len(spans) != len(expected):
        message = f"a cron schedule has 5 fields, and this has {plural(len(spans), 'field')}"
        return CronFault((0, len(cron)), message, f"write {', '.join(FIELDS)}, as in `0 9 * * 1-5`")
    for (start, end), text, name in zip(spans, _fields(cron), expected, strict=True):
        field, allowed = expected[name]
        try:
            field.parse(_respelt(_NEAREST_WORKDAY.sub(r"\1", text) if field is Field.DAY else text))
        except (CronSimError, ValueError, TypeError, AssertionError):
            message = f"{quote(cron[start:end])} is not a valid {name}"
            return CronFault((start, end), message, f"write `*`, or {allowed}, with `,` `-` or `/`")
    return None


def local_times(cron: str, after: datetime) -> Iterator[datetime]:
    """Yield the wall-clock times that a valid schedule names, with no regard to any zone."""
    *time, day, month, weekday = _with_either_day(cron).split()

    def times_on(days: str, weekdays: str = "*") -> Iterator[datetime]:
        """Yield the schedule's fire times, using these day and weekday fields."""
        try:
            yield from CronSim(" ".join([*time, days, month, weekdays]), after.replace(tzinfo=None))
        except (CronSimError, OverflowError):  # a day that no month has, or the year 9999
            return

    def times_near(number: int) -> Iterator[datetime]:
        """Yield the fire times on the workday nearest to a day of the month."""
        if next(times_on(str(number)), None):
            around = times_on(f"{max(number - 2, 1)}-{min(number + 2, 31)}")
            yield from (each for each in around if each.day == _nearest_workday(each, number))

    streams = [times_near(int(number)) for number in _NEAREST_WORKDAY.findall(day)]
    plain = ",".join(each for each in day.split(",") if not _NEAREST_WORKDAY.fullmatch(each))
    if plain or weekday != "*":
        streams.append(times_on(plain or "*", weekday))
    return (moment for moment, _ in groupby(heapq.merge(*streams)))


def _nearest_workday(month: datetime, number: int) -> int | None:
    """Give the day from Monday to Friday that is nearest to one, without leaving its month."""
    first, length = monthrange(month.year, month.month)
    workdays = (day for day in range(1, length + 1) if (first + day - 1) % 7 < 5)
    return min(workdays, key=lambda day: abs(day - number)) if number <= length else None


def fire_times(cron: str, zone: str, after: datetime) -> Iterator[datetime]:
    """Yield the times after `after` at which a valid schedule fires, in its own zone.

    A time that a clock change repeats fires once, unless the schedule fires every hour. One that
    it skips fires after the jump.
    """
    local, latest = ZoneInfo(zone), after.astimezone(UTC)
    start = after.astimezone(local) - _LONGEST_CLOCK_CHANGE
    passes = [_moments(cron, start, local, fold=0)]
    if fires_hourly(cron):
        passes.append(_moments(cron, start, local, fold=1))
    for moment in heapq.merge(*passes):
        if moment > latest:
            latest = moment
            yield moment.astimezone(local)


def fires_hourly(cron: str) -> bool:
    """Tell whether a cron expression's hour field covers all 24 hours."""
    return len(Field.HOUR.parse(five_fields(cron)[1])) == 24


def times_of_day(cron: str) -> list[int]:
    """List the minutes from midnight at which a valid schedule fires."""
    minute, hour = five_fields(cron)[:2]
    hours, minutes = Field.HOUR.parse(hour), Field.MINUTE.parse(minute)
    return sorted(60 * h + m for h in hours for m in minutes if type(h) is int and type(m) is int)


def in_words(cron: str) -> str:
    """Describe a schedule in English, or return it unchanged if that fails."""
    try:
        return explain(_with_either_day(cron))
    except (CronSimError, ValueError, KeyError, IndexError):
        return cron


def _moments(cron: str, after: datetime, zone: ZoneInfo, fold: int) -> Iterator[datetime]:
    """Yield a schedule's times in UTC. `fold` is 1 for the second pass through a repeated hour."""
    for wall_clock in local_times(cron, after):
        yield wall_clock.replace(tzinfo=zone, fold=fold).astimezone(UTC)


def _spans(cron: str) -> list[Span]:
    """Return the span of each field in a cron expression."""
    return [found.span() for found in re.finditer(r"\S+", cron)]


def _fields(cron: str) -> list[str]:
    """Split a cron expression into fields, expanding macros and reading `?` as `*`."""
    written = _MACROS.get(cron.strip().lower(), cron).split()
    return ["*" if field == "?" else field for field in written]


def _respelt(text: str) -> str:
    """Spell a field for cronsim. `FRIL` is `5L`, and `SAT-SUN` is `SAT-7`, but `SUN-SUN` stays."""
    text = text.upper()
    for number, name in enumerate(_WEEKDAYS):
        text = text.replace(f"{name}L", f"{number}L")
    return re.sub(r"(?<!SUN)(?<!0)-SUN", "-7", text)


def _with_either_day(cron: str) -> str:
    """Rewrite a schedule so that cronsim fires when either day field matches.

    cronsim lets `*/2` narrow the other day field, but the platform joins the two with OR.
    """
    fields = [_respelt(field) for field in _fields(cron)]
    for position, whole in ((-3, "1-31"), (-1, "0-7")):
        if fields[position].startswith("*") and "*" not in (fields[-3], fields[-1]):
            fields[position] = whole + fields[position][1:]
    return " ".join(fields)
