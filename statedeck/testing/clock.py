"""A clock that moves only when told to."""

from datetime import UTC, datetime, timedelta

from statedeck.errors import InvalidArgumentError


class FakeClock:
    def __init__(self, start: datetime = datetime(2030, 1, 1, tzinfo=UTC)) -> None:
        if start.tzinfo is None:
            raise InvalidArgumentError("FakeClock needs a start with a time zone.")
        self._now = start.astimezone(UTC)

    def now(self) -> datetime:
        return self._now

    def advance(self, **duration: float) -> datetime:
        """Takes the arguments of `timedelta`, and returns the new time."""
        self._now += timedelta(**duration)
        return self._now
