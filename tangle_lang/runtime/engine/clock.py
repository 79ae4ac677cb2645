"""Virtual time, counted in milliseconds from the start of the outermost run."""

from datetime import UTC, datetime, timedelta

NEVER = 1 << 256
"""Later than any time that a workflow or a scenario can name."""

_LAST_DAY = datetime(9999, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


class Clock:
    def __init__(self, start: datetime) -> None:
        self.start = start.astimezone(UTC)
        self.now = 0
        """Milliseconds since `start`."""

    @property
    def moment(self) -> datetime:
        return self.moment_at(self.now)

    def moment_at(self, time: int) -> datetime:
        return self.start + min(time, (_LAST_DAY - self.start) // _MILLISECOND) * _MILLISECOND

    @property
    def timestamp(self) -> str:
        return timestamp(self.moment)


def timestamp(moment: datetime) -> str:
    """Write a time as JavaScript's `toISOString` does."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
