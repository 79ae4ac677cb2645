"""Cron schedules: what the platform refuses, and what it runs otherwise than it reads."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from tangle_lang.base import cron
from tangle_lang.base.source import Source
from tangle_lang.base.times import instant, time_zones
from tangle_lang.base.wording import did_you_mean, quote, suggest
from tangle_lang.checks.aliases import used_in
from tangle_lang.checks.preconditions import when
from tangle_lang.diagnostics.findings import Diagnostic, Edit, Fix, Rule
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.source_map import Placed
from tangle_lang.semantic.tree import Schedule, Trigger
from tangle_lang.syntax.editing import edit_value, respell
from tangle_lang.syntax.offsets import span_in

if TYPE_CHECKING:
    from tangle_lang.model.configs import ScheduleConfig

INVALID_SCHEDULE = Rule(
    "invalid_schedule",
    "error",
    "schema",
    """The platform refuses a schedule. Its `cron` is not five valid fields (minute, hour, day of
    month, month, day of week), its `timezone` is not in the IANA database, or its `until` is not an
    RFC 3339 time with an offset that comes after the first firing.""",
    """
    on:
      schedule: { cron: "0 [-24-]{+0+} * * *", timezone: UTC }
    """,
    needs="clock",
)
CRON_MISTAKE = Rule(
    "cron_mistake",
    "warning",
    "logic",
    """A schedule never fires, fires every minute of one hour, or tries to say "the first Monday",
    which cron reads as either day. Or it uses a form that the platform does not document: a macro
    such as `@daily`, a sixth field for seconds, `?`, `L`, `W` or `#`.""",
    """
    on:
      schedule: { cron: "[-*-]{+0+} 9 * * *", timezone: UTC }
    """,
)
CRON_SURPRISE = Rule(
    "cron_surprise",
    "hint",
    "logic",
    """A schedule works, but unevenly: a step that does not divide its range, a day that some
    months lack, both day fields at once, a time that a clock change skips or repeats, or a zone
    whose name misleads.""",
    """
    on:
      schedule: { cron: "*/[-45-]{+30+} * * * *", timezone: UTC }
    """,
    needs="clock",
)

_FIRST_LEAP_YEAR = datetime(2000, 1, 1)
_MISLEADING_ZONES = [
    (r"Etc/GMT[-+][1-9]\d?", "has the opposite sign to the usual: `Etc/GMT+5` is UTC-5"),
    (r"EST|MST", "keeps standard time all year"),
]


@when(Schedule)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report schedules that the platform refuses, or that do not fire as they read."""
    for trigger in analysis.program.on:
        if config := trigger.config_of(Schedule):
            faults = _schedule(analysis, trigger, config)
            yield from used_in(analysis, trigger.path, faults)


def _schedule(
    analysis: Analysis, trigger: Trigger, config: "ScheduleConfig"
) -> Iterator[Diagnostic]:
    """Report the faults in one schedule's `cron`, `timezone` and `until`."""
    source, now = analysis.source, analysis.environment.now
    fields = analysis.source_map.place(trigger, config["cron"], "cron")
    zone_name = analysis.source_map.place(trigger, config["timezone"], "timezone")
    zone = time_zones().get(zone_name.value.lower()) if zone_name else None
    if zone_name:
        yield from _zone(zone_name, zone)
    if fields and (fault := cron.fault_in(fields.value)):
        yield INVALID_SCHEDULE.formerly("invalid_cron").at(
            span_in(source, fields.node, *fault.span), fault.message, fault.help
        )
        fields = None
    if fields and (form := cron.undocumented_form(fields.value)):
        yield _undocumented(source, fields, form)
    if fields:
        mistake = _mistake(source, fields) or _contradiction(analysis, fields, zone)
        yield from [mistake] if mistake else _surprises(source, fields)
    if fields and zone and now:
        yield from _clock_change(fields, zone, now)
    if until := analysis.source_map.place(trigger, config.get("until"), "until"):
        runs = cron.fire_times(fields.value, zone, now) if fields and zone and now else None
        yield from _until(until, now, runs)


def _contradiction(analysis: Analysis, fields: Placed, zone: str | None) -> Diagnostic | None:
    """Report a schedule that differs from what the workflow says of it."""
    if not zone or not (analysis.program.description or " #" in analysis.source.text):
        return None
    from tangle_lang.checks.statements.cadence import contradiction

    return contradiction(analysis, fields, zone)


def _undocumented(source: Source, fields: Placed, form: cron.CronFault) -> Diagnostic:
    """Report a form of cron that the platform does not document, with a plain one as the fix."""
    plain = " ".join(cron.five_fields(fields.value))
    fix = None if cron.undocumented_form(plain) else respell(fields.node, plain, safe=False)
    return CRON_MISTAKE.formerly("undocumented_cron").at(
        span_in(source, fields.node, *form.span), form.message, form.help, fix
    )


def _zone(name: Placed, zone: str | None) -> Iterator[Diagnostic]:
    """Report a time zone that is unknown, or whose name misleads."""
    if zone is None:
        zones = list(time_zones().values())
        city = "/" + name.value.rpartition("/")[2].replace(" ", "_").lower()
        meant = next((each for each in zones if each.lower().endswith(city)), None)
        meant = meant or suggest(name.value, [each for each in zones if "/" in each])
        advice = did_you_mean(meant, "write a name such as `Europe/Madrid` or `UTC`")
        message = f"{quote(name.value)} is not an IANA time zone"
        yield INVALID_SCHEDULE.formerly("invalid_time_zone").at(
            name.span, message, advice, respell(name.node, meant, safe=False)
        )
    for pattern, surprise in _MISLEADING_ZONES:
        if zone and re.fullmatch(pattern, zone):
            advice = "name a city's zone, such as `America/New_York`"
            yield CRON_SURPRISE.at(name.span, f"{quote(zone)} {surprise}", advice)


def _until(
    until: Placed, now: datetime | None, runs: Iterator[datetime] | None
) -> Iterator[Diagnostic]:
    """Report an `until` that is malformed, past, or before the first firing."""
    end = instant(until.value)
    if end is None:
        message = f"{quote(until.value)} is not an RFC 3339 time with an offset"
        advice = "write it as `2030-12-31T23:59:00Z`"
    elif now and end <= now:
        message, advice = "this time is past", "move it later, or remove `until`"
    elif runs and (not (first := next(runs, None)) or first.astimezone(UTC) >= end):
        message = "the schedule ends before it first fires"
        advice = f"move it past {first.isoformat()}" if first else "give the cron a date that comes"
    else:
        return
    yield INVALID_SCHEDULE.formerly("invalid_until").at(until.span, message, advice)


def _mistake(source: Source, fields: Placed) -> Diagnostic | None:
    """Report a cron that never fires, fires every minute of an hour, or means "first Monday"."""
    minute, hour, day, _, weekday = cron.five_fields(fields.value)
    spans = cron.field_spans(fields.value)
    if next(cron.local_times(fields.value, _FIRST_LEAP_YEAR), None) is None:
        span = span_in(source, fields.node, spans[2][0], spans[3][1])
        return CRON_MISTAKE.at(span, "this date never comes", "name a day that the month has")
    if minute == "*" and re.fullmatch(r"[\d,]+|\*/\d+", hour) and hour != "*/1":
        fix = Fix(
            "Fire at minute 0", edit_value(source, fields.node, [Edit(spans[0], "0")]), safe=False
        )
        message = "this fires 60 times in each of those hours"
        span = span_in(source, fields.node, *spans[0])
        return CRON_MISTAKE.at(span, message, "write `0` to fire once", fix)
    if weekday != "*" and day in ("1-7", "8-14", "15-21", "22-28"):
        message = f"this fires on each of days {day}, and on that weekday all month too"
        advice = "schedule the weekday alone, and test the date in a `script.run`"
        return CRON_MISTAKE.at(
            span_in(source, fields.node, spans[2][0], spans[4][1]), message, advice
        )
    return None


def _surprises(source: Source, fields: Placed) -> Iterator[Diagnostic]:
    """Report a cron that fires unevenly: by its step, both day fields, or a day like the 31st."""
    minute, hour, day, month, weekday = cron.five_fields(fields.value)
    spans = [span_in(source, fields.node, *span) for span in cron.field_spans(fields.value)]
    for text, span, size, unit in ((minute, spans[0], 60, "hour"), (hour, spans[1], 24, "day")):
        step = int(text[2:]) if re.fullmatch(r"\*/\d+", text) else 1
        if step >= size:
            message = f"the count starts again each {unit}, so {quote(text)} means `0`"
            yield CRON_SURPRISE.at(span, message, "write `0`, or step a larger field")
        elif gap := size % step:
            message = f"the count starts again each {unit}, so the last gap is {gap}, not {step}"
            yield CRON_SURPRISE.at(span, message, f"use a step that divides {size}")
    if day != "*" and weekday != "*":
        message = "this fires when the day of month matches or the day of week does"
        yield CRON_SURPRISE.at((spans[2][0], spans[4][1]), message, "set one of them to `*`")
    elif day in ("29", "30", "31") and month == "*":
        message = f"months with no day {day} are skipped"
        yield CRON_SURPRISE.at(spans[2], message, "use day 28, or day 1 of the next month")


def _clock_change(fields: Placed, zone: str, now: datetime) -> Iterator[Diagnostic]:
    """Report the first firing in the coming year that a clock change skips or repeats."""
    if cron.fires_hourly(fields.value):
        return
    for day in _days_of_change(zone, now.date()):
        start = datetime.combine(day, time()) - timedelta(seconds=1)
        for moment in cron.local_times(fields.value, start):
            if moment.date() != day:
                break
            early, late = (ZoneInfo(zone).utcoffset(moment.replace(fold=fold)) for fold in (0, 1))
            if early is not None and late is not None and early != late:
                verb = "skips" if early < late else "repeats"
                message = f"a clock change {verb} {moment:%H:%M} on {day} in {zone}"
                yield CRON_SURPRISE.at(fields.span, message, "choose another hour, or use `UTC`")
                return


@lru_cache(maxsize=64)
def _days_of_change(zone: str, today: date) -> list[date]:
    """Return the days of the coming year on which a zone's offset changes."""
    local, first = ZoneInfo(zone), today.toordinal()

    def changes(day: date) -> bool:
        """Tell whether the zone's offset changes during a day."""
        start, end = datetime.combine(day, time.min), datetime.combine(day, time.max)
        return local.utcoffset(start) != local.utcoffset(end.replace(fold=1))

    days = map(date.fromordinal, range(first, min(first + 366, date.max.toordinal())))
    return list(filter(changes, days))
