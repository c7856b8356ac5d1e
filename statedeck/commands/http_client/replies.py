"""What a server answered, and reading it."""

import re
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import Any, NamedTuple

from statedeck.commands.http_client.secrets import CallFault, Secrets
from statedeck.data import NotJsonError, decode, snapshot

_PHRASES = {status.value: status.phrase for status in HTTPStatus}
# Such as application/problem+json and application/x-amz-json-1.1, but not lines of JSON.
_JSON_MEDIA_TYPE = re.compile(r".*[/+-]json(-[0-9.]+)?")
_SECONDS = re.compile(r"[0-9]{1,9}(\.[0-9]+)?")
# The body of a failure is kept whole or not at all: a secret that was cut in two could not be masked later.
_QUOTED_BODY_BYTES = 1_000


class Reply(NamedTuple):
    """`text` is None where `unreadable` says why. `wait` is its Retry-After header."""

    status: int
    media_type: str
    text: str | None
    unreadable: str = ""
    wait: str = ""

    @property
    def status_line(self) -> str:
        """In the standard's words and not the server's, which could be anything."""
        return f"{self.status} {_PHRASES.get(self.status, '')}".rstrip()

    def retry_after(self, now: datetime) -> timedelta | None:
        if _SECONDS.fullmatch(self.wait):
            return timedelta(seconds=float(self.wait))
        try:
            moment = parsedate_to_datetime(self.wait)
        except (ValueError, OverflowError):
            return None
        return max(moment.replace(tzinfo=moment.tzinfo or UTC) - now, timedelta(0))


def body_of(reply: Reply, secrets: Secrets) -> Any:
    """JSON if the server says so, else text, and null if there is none."""
    if reply.text is None:
        raise CallFault(reply.unreadable)
    if not reply.text.strip():
        return None
    if not _JSON_MEDIA_TYPE.fullmatch(reply.media_type):
        return secrets.hide(reply.text)
    try:
        return secrets.hide(snapshot(decode(reply.text))[1])
    except (ValueError, RecursionError, NotJsonError):
        raise CallFault("its body is said to be JSON, but is malformed or nested too deep.") from None


def short_body_of(reply: Reply, secrets: Secrets) -> Any:
    if reply.text is None or len(reply.text.encode(errors="replace")) > _QUOTED_BODY_BYTES:
        return None
    try:
        return body_of(reply, secrets)
    except CallFault:
        return None
