"""When a workflow says that it runs, against when its schedule fires."""

import re
from collections.abc import Collection, Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise
from typing import NamedTuple
from zoneinfo import ZoneInfo

from tangle_lang.base import cron
from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.times import time_zones
from tangle_lang.base.wording import quote
from tangle_lang.checks.statements import prose
from tangle_lang.checks.statements.prose import CONTRADICTS_ITSELF, COUNT
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.source_map import Placed
from tangle_lang.semantic.tree import Schedule, ScriptRun

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY = "|".join(_DAYS)
_WORKDAY = r"weekday|weeknight|work(?:ing )?day|business day"
_PERIOD = rf"{_DAY}|{_WORKDAY}|minute|hour|day|morning|evening|night|weekend|week|month"
_ADVERB = "hourly|daily|nightly|weekly|monthly"
_TIME_WORD = (
    rf"(?:(?:{_PERIOD})s?|{_ADVERB}|{COUNT}(?::\d\d)?(?: ?[ap]m|st|nd|rd|th)?"
    r"|every|each|once|at|on|of|the|an?|and|to|through|afternoon)"
)
_STATEMENT = lazy_pattern(
    rf"(?i:(?:runs )?(?P<when>{_TIME_WORD}(?: {_TIME_WORD})*))"
    r"(?: \(?(?P<zone>[A-Z][\w/]+(?: [A-Z]\w+)?)(?: time)?\)?)?(?:[,:]\s|\.?\s*$)"
)
"""An opening clause that holds nothing but words of time."""
_ANOTHER_TIME = lazy_pattern(
    rf"(?i)^(?:at |and |but |except |\d)|\b(?:(?:{_DAY})s?|hourly|also runs)\b"
    rf"|\b(?:every|each) (?:{COUNT} )?(?:{_PERIOD})"
)
"""Words after that clause which may add to the schedule."""
_CLOCK = lazy_pattern(r"\bat (\d\d?)(?::(\d\d)|(?= ?[ap]m)) ?([ap]m)?")
_EVERY = lazy_pattern(rf"(?i)(?:every|each|once an?) (?:({COUNT}) )?(minute|hour)|hourly")
_ONCE = lazy_pattern(rf"\b(?:day|daily|morning|evening|night|week(?:ly)?\b|month|at \d|{_DAY})")
"""Words that promise one firing in a day. "On weekdays" does not."""
_READS_THE_DAY = lazy_pattern(r"get(?:UTC)?(?:Day|Hours)|get(?:UTC)?Date\(\) *[=!<>]|weekday")
_WEEK_FROM_SUNDAY = lazy_pattern(
    r"/(?:Jerusalem|Tel_Aviv|Riyadh|Cairo|Qatar|Kuwait|Bahrain|Muscat|Amman|Baghdad|Dhaka|Algiers)"
)
_NEW_YEAR = datetime(2023, 12, 31, 23, 59)
_DAYS_SAMPLED = 40
_USUAL_OFFSETS = (0, 10, -5)
"""The hours by which an author's day may differ from that of a schedule in UTC."""


class _Firings(NamedTuple):
    """A sample of a schedule's firings, on the clock that a statement goes by."""

    days: list[datetime]
    """The first firing of each of some days in a row."""
    minutes: list[int]
    """The minutes from midnight at which it fires in a day."""
    is_exact: bool
    """Whether each firing does the work. If not, a script may pass some by."""
    on_clock: Collection[int] = ()
    """If it fires once a day, the minute at which that is in winter and in summer."""


def contradiction(analysis: Analysis, fields: Placed, zone: str) -> Diagnostic | None:
    """Report a workflow's only schedule, if its description or comment states another."""
    if sum(each.is_written_as(Schedule) for each in analysis.program.on) > 1:
        return None
    scripts = (config["source"] for _, config in analysis.configs_of(ScriptRun))
    is_exact = not any(map(_READS_THE_DAY.search, scripts))
    for text in (prose.comment_after(analysis, fields.node), prose.description(analysis)):
        found = text and _STATEMENT.match(text.text)
        if not text or not found or _ANOTHER_TIME.search(text.text[found.end() :]):
            continue
        stated, span = found["when"], found.span("when")
        if _WEEK_FROM_SUNDAY.search(zone) and re.search(_WORKDAY, stated, re.IGNORECASE):
            continue
        clocks = _clocks(zone, found["zone"])
        samples = (_sample(fields.value, zone, *clock, is_exact) for clock in clocks)
        has_clock = len(clocks) == 1
        if clocks and not any(all(_claims(stated.lower(), each, has_clock)) for each in samples):
            fires = cron.in_words(fields.value)
            message = f"this fires {fires[0].lower()}{fires[1:]} ({zone}), and not {quote(stated)}"
            advice = "correct the schedule, or else the words"
            return CONTRADICTS_ITSELF.at(fields.span, message, advice, related=text.cite(span))
    return None


def _clocks(zone: str, named: str | None) -> list[tuple[str, int]]:
    """List the zones that a statement may go by, each with a shift in hours. None may be known."""
    if not named:
        return [(zone, hours) for hours in (_USUAL_OFFSETS if "UTC" in zone else (0,))]
    city = "/" + named.replace(" ", "_").lower()
    zones = (name for key, name in time_zones().items() if f"/{key}".endswith(city))
    is_plain = (each for each in zones if "/" in each and not each.startswith(("US/", "Canada/")))
    return [(each, 0) for each in islice(is_plain, 1)]


def _sample(schedule: str, zone: str, clock: str, shift: int, is_exact: bool) -> _Firings:
    """Sample a schedule's firings from a winter on, as they read on another clock."""

    def seen(moment: datetime) -> datetime:
        """Convert a local fire time, shifted by some hours, to the other clock's time zone."""
        there = moment.replace(tzinfo=ZoneInfo(zone)).astimezone(UTC) + timedelta(hours=shift)
        return there.astimezone(ZoneInfo(clock)).replace(tzinfo=None)

    date, times = cron.five_fields(schedule)[2:], cron.times_of_day(schedule)
    midnights = islice(cron.local_times(" ".join(["0 0", *date]), _NEW_YEAR), _DAYS_SAMPLED)
    days = [each + timedelta(minutes=times[0]) for each in midnights]
    if len(times) > 1:
        return _Firings(days, times, is_exact)
    seasons = (seen(datetime(2024, month, 15) + timedelta(minutes=times[0])) for month in (1, 7))
    return _Firings([*map(seen, days)], times, is_exact, {t.hour * 60 + t.minute for t in seasons})


def _claims(stated: str, firings: _Firings, has_clock: bool) -> Iterator[bool]:
    """Tell whether each thing that a statement claims is true of the firings."""
    days, minutes, is_exact, on_clock = firings
    gaps = {(late.date() - early.date()).days for early, late in pairwise(days)}
    if every := _EVERY.search(stated):
        step = prose.count_of(every[1] or "1") * (1 if every[2] == "minute" else 60) or 1
        steps = {late - early for early, late in pairwise(minutes)}
        has_no_cron = (24 * 60) % step or (step > 60 and step % 60)
        yield step in (steps or {24 * 60}) or bool(has_no_cron)
    elif re.search(rf"{COUNT} (?:day|week|month)s|\d\w\w (?:{_DAY}|{_WORKDAY})", stated):
        return  # Cron cannot say "every 2 weeks" or "the 2nd Monday".
    elif is_exact and _ONCE.search(stated) and not re.search(" and ", stated):
        yield len(minutes) == 1
    if weekdays := _weekdays(stated):
        fired = {each.weekday() for each in days}
        if "night" in stated and fired != weekdays and max(minutes) < 5 * 60:
            fired = {(each - 1) % 7 for each in fired}  # Friday night lasts into Saturday.
        yield max(gaps) <= 7 and (fired == weekdays if is_exact else fired >= weekdays)
    elif "month" in stated:
        yield max(gaps) <= 62 and (min(gaps) >= 28 or not is_exact)
        if on_day := re.search(r"(\d+)(?:st|nd|rd|th)", stated):
            yield int(on_day[1]) in {each.day for each in days}
    elif re.search(r"week(?:ly)?\b", stated):
        yield gaps == {7} if is_exact else max(gaps) <= 7
    elif every or re.search("day|daily|night|morning|evening", stated):
        yield max(gaps) <= 3  # People say so of working days too.
    if has_clock and on_clock and (clock := _CLOCK.search(stated)):
        hour, minute = int(clock[1]), int(clock[2] or 0)
        hours = [hour % 12 + 12 * (clock[3] == "pm")] if clock[3] else [hour]
        may_be_pm = not clock[3] and clock[1][0] != "0" and "morning" not in stated
        yield any(each * 60 + minute in on_clock for each in hours + [hour + 12] * may_be_pm)
    elif has_clock and on_clock and "morning" in stated:
        yield min(on_clock) <= 12 * 60


def _weekdays(stated: str) -> set[int]:
    """Return the days of the week that a statement names, with Monday as 0."""
    named = [_DAYS.index(each) for each in re.findall(_DAY, stated)]
    if len(named) == 2 and re.search(" (to|through) ", stated):
        return {(named[0] + n) % 7 for n in range((named[1] - named[0]) % 7 + 1)}
    workdays = range(5) if re.search(_WORKDAY, stated) else ()
    return {*named, *workdays}
