"""Five-field cron schedules: whether they are valid, when they fire, and what they say."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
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
_LONGEST = 1000
_LONGEST_CLOCK_CHANGE = timedelta(hours=3)


class CronFault(NamedTuple):
    span: Span
    message: str
    help: str


def field_spans(cron: str) -> list[Span]:
    return [found.span() for found in re.finditer(r"\S+", cron)]


def fault_in(cron: str) -> CronFault | None:
    if len(cron) > _LONGEST:
        message = f"this is longer than {_LONGEST} characters"
        return CronFault((0, len(cron)), message, "write ranges and steps instead of lists")
    spans = field_spans(cron)
    if len(spans) != len(FIELDS):
        message = f"a cron schedule has 5 fields, and this has {plural(len(spans), 'field')}"
        return CronFault((0, len(cron)), message, f"write {', '.join(FIELDS)}, as in `0 9 * * 1-5`")
    for (start, end), (name, (field, allowed)) in zip(spans, FIELDS.items(), strict=True):
        try:
            field.parse(_closing_sunday(cron[start:end]))
        except (CronSimError, ValueError, TypeError, AssertionError):
            message = f"{quote(cron[start:end])} is not a valid {name}"
            return CronFault((start, end), message, f"write `*`, or {allowed}, with `,` `-` or `/`")
    return None


def local_times(cron: str, after: datetime) -> Iterator[datetime]:
    """The times on the wall clock that a valid schedule names, with no regard to any zone."""
    try:
        yield from CronSim(_with_either_day(cron), after.replace(tzinfo=None))
    except (CronSimError, OverflowError):  # a day that no month has, or the year 9999
        return


def fire_times(cron: str, zone: str, after: datetime) -> Iterator[datetime]:
    """When a valid schedule fires, in its own zone.

    A time that a clock change repeats fires once. One that it skips fires after the jump.
    """
    local, latest = ZoneInfo(zone), after.astimezone(UTC)
    for wall_clock in local_times(cron, after.astimezone(local) - _LONGEST_CLOCK_CHANGE):
        moment = wall_clock.replace(tzinfo=local).astimezone(UTC)
        if moment > latest:
            latest = moment
            yield moment.astimezone(local)


def in_words(cron: str) -> str:
    try:
        return explain(_with_either_day(cron))
    except (CronSimError, ValueError, KeyError, IndexError):
        return cron


def _closing_sunday(text: str) -> str:
    """In `SAT-SUN`, Sunday is 7."""
    return text.upper().replace("-SUN", "-7")


def _with_either_day(cron: str) -> str:
    """cronsim lets `*/2` narrow the other day field, but the platform joins the two with OR."""
    fields = _closing_sunday(cron).split()
    for position, whole in ((2, "1-31"), (4, "0-7")):
        if fields[position].startswith("*") and "*" not in (fields[2], fields[4]):
            fields[position] = whole + fields[position][1:]
    return " ".join(fields)
