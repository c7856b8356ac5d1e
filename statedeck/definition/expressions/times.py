"""Times as expressions hold them: ISO text with a zone."""

from datetime import UTC, datetime

from statedeck.definition.expressions.values import Fault
from statedeck.text import describe_type

_TIME_EXAMPLE = "an ISO time with a zone, such as 2030-01-31T09:00:00Z"


def read_time(value: object, what: str) -> datetime:
    if not isinstance(value, str):
        raise Fault(f"{what} must be {_TIME_EXAMPLE}, not {describe_type(value)}.")
    try:
        moment = datetime.fromisoformat(value)
        if moment.tzinfo is not None:
            return moment.astimezone(UTC)
    except (ValueError, OverflowError):
        pass
    raise Fault(f"{what} must be {_TIME_EXAMPLE}.")


def write_time(moment: datetime) -> str:
    """Always in UTC and with a numeric zone, since "+" sorts before a fraction's "." and "Z" does not."""
    return moment.astimezone(UTC).isoformat()
