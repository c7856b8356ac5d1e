"""Finds text even where some of its characters are escaped, as a URL, JSON or HTML escapes them."""

import html
import re
from collections.abc import Callable, Iterable

from statedeck.masking.cards import Span

_ESCAPE = re.compile(r"""%[0-9A-Fa-f]{2}|\\u[0-9A-Fa-f]{4}|\\[\\/"'nrt]|&#?[0-9A-Za-z]{1,8};""")
_CHARACTER = re.compile(f"{_ESCAPE.pattern}|.", re.DOTALL)
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}
# An error may quote JSON that quotes a URL.
_LAYERS = 3


def spans_in(text: str, find: Callable[[str], Iterable[Span]], layers: int = _LAYERS) -> list[Span]:
    """Encoders differ in what they escape, so this decodes the text and does not guess their spellings."""
    spans = list(find(text))
    if layers and (plain := unescaped(text)) != text and (inner := spans_in(plain, find, layers - 1)):
        places = [*(each.start() for each in _CHARACTER.finditer(text)), len(text)]
        spans += [(places[start], places[end]) for start, end in inner]
    return spans


def unescaped(text: str) -> str:
    return _ESCAPE.sub(_character_of, text)


def _character_of(match: re.Match[str]) -> str:
    """Always one, so that a place in the decoded text can be traced back."""
    if (escape := match[0]).startswith("&"):
        return html.unescape(escape)[:1] or "&"
    return _CONTROLS.get(escape[1], escape[1]) if len(escape) == 2 else chr(int(escape.lstrip("%\\u"), 16))
