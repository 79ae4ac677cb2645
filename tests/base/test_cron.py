"""The expected times are those on which the npm packages cron-parser and croner agree."""

from datetime import UTC, datetime
from itertools import islice

import pytest

from tangle_lang.base import cron

MONDAY = datetime(2027, 1, 4, 9, tzinfo=UTC)
BEFORE_AUTUMN = datetime(2027, 11, 7, 3, 50, tzinfo=UTC)
BEFORE_SPRING = datetime(2027, 3, 14, 5, 10, tzinfo=UTC)


def fires(schedule, zone, after, form):
    assert cron.fault_in(schedule) is None
    times = islice(cron.fire_times(schedule, zone, after), 4)
    return " ".join(format(each.astimezone(UTC), form) for each in times)


@pytest.mark.parametrize(
    ("schedule", "days"),
    [
        ("0 0 * * SUN-SUN", "10 17 24 31"),
        ("0 0 * * 0-SUN", "10 17 24 31"),
        ("0 0 * * SAT-SUN", "09 10 16 17"),
        ("0 0 */2 * 1", "05 07 09 11"),
        ("@daily", "05 06 07 08"),
        ("@weekly", "10 17 24 31"),
        ("0 0 ? * MON", "11 18 25 01"),
        ("*/20 0 0 * * *", "05 05 05 06"),
        ("0 0 0 */2 * 1", "05 07 09 11"),
    ],
)
def test_days(schedule, days):
    assert fires(schedule, "UTC", MONDAY, "%d") == days


@pytest.mark.parametrize(
    ("schedule", "marked", "days"),
    [
        ("0 0 L * *", "L", "01-31 02-28 03-31 04-30"),
        ("0 0 LW JUL *", "LW", "07-30 07-31 07-31 07-31"),
        ("0 0 1W 4-8 *", "W", "04-01 05-03 06-01 07-01"),
        ("0 0 31W * *", "W", "01-29 03-31 05-31 07-30"),
        ("0 0 5,16w * ?", "w", "01-05 01-15 02-05 02-16"),
        ("0 0 * * FRIL", "L", "01-29 02-26 03-26 04-30"),
        ("0 0 * * WED#1", "#", "01-06 02-03 03-03 04-07"),
        ("0 0 30W 2 *", "W", ""),
    ],
)
def test_days_by_their_place_in_the_month_are_read_but_undocumented(schedule, marked, days):
    """These days are taken from the calendar."""
    span = cron.undocumented_form(schedule.replace("?", "*")).span
    assert (fires(schedule, "UTC", MONDAY, "%m-%d"), schedule[slice(*span)]) == (days, marked)
    assert cron.undocumented_form("0 0 * JUL WED") is None


@pytest.mark.parametrize(
    ("schedule", "after", "times"),
    [
        ("0 * * * *", BEFORE_AUTUMN, "04:00 05:00 06:00 07:00"),
        ("30 0-23 * * *", BEFORE_AUTUMN, "04:30 05:30 06:30 07:30"),
        ("30 1 * * *", BEFORE_AUTUMN, "05:30 06:30 06:30 06:30"),
        ("0 */2 * * *", BEFORE_AUTUMN, "04:00 07:00 09:00 11:00"),
        ("30 * * * *", BEFORE_SPRING, "05:30 06:30 07:30 08:30"),
    ],
)
def test_clock_changes(schedule, after, times):
    assert fires(schedule, "America/New_York", after, "%H:%M") == times


@pytest.mark.parametrize("schedule", ["@reboot", "0 0 * *", "0 0 * * FRI-MON", "60 0 0 * * *", ""])
def test_refused(schedule):
    assert cron.fault_in(schedule)


@pytest.mark.parametrize(
    ("schedule", "marked"), [("@daily", "@daily"), ("5 0 0 * * *", "5"), ("0 0 ? * *", "?")]
)
def test_a_form_that_the_platform_does_not_document_is_named(schedule, marked):
    form = cron.undocumented_form(schedule)
    assert (schedule[slice(*form.span)], form.help) == (marked, "write `0 0 * * *`")
    assert cron.undocumented_form("0 0 * * *") is None
