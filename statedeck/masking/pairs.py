"""Finds secrets by their keys in text that holds data: a query, a form, or JSON or Python that is quoted."""

import re
from collections.abc import Callable, Iterator

from statedeck.masking.cards import Span

# Escaped as often as its text has been quoted.
_QUOTE = r"""\\{0,7}["']"""
_KEY = re.compile(rf"(?<![\w.-])([\w.-]{{1,64}})(?:=|{_QUOTE}: ?(?={_QUOTE}))({_QUOTE})?")
_END_OF_UNQUOTED = re.compile(r"""[\s&;"'\\]""")


def values_under(is_secret: Callable[[object], bool], text: str) -> Iterator[Span]:
    if not ("=" in text or '":' in text or "':" in text):
        return
    at = 0
    while found := _KEY.search(text, at):
        (key, quote), at = found.groups(), found.end()
        if is_secret(key):
            end = (re.compile(rf"(?<!\\){re.escape(quote)}") if quote else _END_OF_UNQUOTED).search(text, at)
            start, at = at, end.start() if end else len(text)
            if at > start:
                yield start, at
