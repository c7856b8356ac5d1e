"""A clock that moves only when told to."""

from datetime import UTC, datetime, timedelta

from statedeck.errors import InvalidArgumentError

START = datetime(2030, 1, 1, tzinfo=UTC)


class FakeClock:
    def __init__(self, start: datetime = START) -> None:
        self._start = self.set(start)

    def now(self) -> datetime:
        return self._now

    def advance(self, **duration: float) -> datetime:
        """Takes the arguments of `timedelta`, and returns the new time."""
        self._now += timedelta(**duration)
        return self._now

    def set(self, moment: datetime) -> datetime:
        """Goes to any time, earlier ones included."""
        if not isinstance(moment, datetime) or moment.tzinfo is None:
            raise InvalidArgumentError("FakeClock needs a datetime with a time zone.")
        self._now = moment.astimezone(UTC)
        return self._now

    def reset(self) -> datetime:
        """Goes back to the time it was made with."""
        return self.set(self._start)
