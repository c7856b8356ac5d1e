"""What a URL and a header may be, as a definition writes them."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import urlsplit

from statedeck.definition import Template
from statedeck.text import quote

FORM_MEDIA_TYPE = "application/x-www-form-urlencoded"

_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_HEADER_TEXT = re.compile(r"[\t -~]*")
_HEADERS_SET_FOR_YOU = ("host", "content-length", "transfer-encoding", "connection", "idempotency-key")
_ORIGIN = re.compile(r"https?://([^/?#]*)([/?#]?)", re.IGNORECASE)


def media_type_in(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


def header_name_faults(names: Iterable[object]) -> Iterator[tuple[str, str]]:
    seen: set[str] = set()
    for name in map(str, names):
        if not _HEADER_NAME.fullmatch(name):
            yield name, 'A header is named with letters, digits and "-", with no space or colon.'
        elif name.lower() in _HEADERS_SET_FOR_YOU:
            yield name, f"Statedeck sets {quote(name)} itself. Remove it."
        elif name.lower() in seen:
            yield name, "This header is given twice, since letter case does not count. Remove one."
        seen.add(name.lower())


def header_value_fault(value: Template) -> str | None:
    if all(_HEADER_TEXT.fullmatch(part) for part in value.parts if isinstance(part, str)):
        return None
    return "A header is one line of ASCII. Remove line breaks and other characters."


def url_fault(url: Template) -> str | None:
    """The host must be written out, or whoever supplies an instance's data would choose whom to call."""
    head = url.parts[0] if url.parts and isinstance(url.parts[0], str) else ""
    origin = _ORIGIN.match(head)
    if origin is None:
        return 'A URL starts with "https://" or "http://" and its host, written out.'
    if url.expressions and not origin[2]:
        return 'The host and port cannot come from an expression. Write them out, and end them with "/".'
    if "@" in origin[1]:
        return 'A URL cannot hold a user or password. Send "${secret.NAME}" in an "Authorization" header.'
    if any(re.search(r"[\x00-\x20\x7f\\]", part) for part in url.parts if isinstance(part, str)):
        return "A URL cannot hold a space, line break or backslash. Write %20 for a space."
    try:
        address = urlsplit(origin[0])
        if address.hostname and address.port != 0:
            return None
    except ValueError:
        pass
    return f'{quote(origin[1])} is not a host. Write it as in "api.example.com" or "localhost:8080".'
