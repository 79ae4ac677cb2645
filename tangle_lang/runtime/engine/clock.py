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
        """Return the current simulated time as a datetime."""
        return self.moment_at(self.now)

    def moment_at(self, time: int) -> datetime:
        """Convert milliseconds since the start to a datetime, capped at the last day."""
        return self.start + min(time, (_LAST_DAY - self.start) // _MILLISECOND) * _MILLISECOND

    @property
    def timestamp(self) -> str:
        """Return the current simulated time as timestamp text."""
        return timestamp(self.moment)


def timestamp(moment: datetime) -> str:
    """Write a time as JavaScript's `toISOString` does."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
