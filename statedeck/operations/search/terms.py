"""Metadata terms such as `customerId:42`: how they are typed, and when an instance has one."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from statedeck.data import JsonObject, encode
from statedeck.errors import InvalidArgumentError
from statedeck.masking import Masker
from statedeck.operations.search.sql import Condition
from statedeck.text import quote, storable

MOST_TERMS, LONGEST_TEXT = 10, 2_000

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_TERM = re.compile(rf'({_QUOTED}|[^\s:"]+):\s*({_QUOTED}|[^\s"]\S*)(?:\s+|$)')
_LOOKED_FOR_LENGTH = 200  # SQLite limits a pattern's length.


class Term(NamedTuple):
    path: str
    value: str

    def __str__(self) -> str:
        return f"{self.path}:{self.value}"


def read_terms(text: str, masker: Masker) -> list[Term]:
    text, terms = text.strip(), []
    if len(text) > LONGEST_TEXT:
        raise InvalidArgumentError(f"The metadata filter is over the limit of {LONGEST_TEXT:,} characters.")
    while text:
        try:
            if (match := _TERM.match(text)) is None:
                raise ValueError
            term = Term(*(json.loads(part) if part[0] == '"' else part for part in match.groups()))
            str(term).encode()
        except ValueError as error:
            raise InvalidArgumentError(
                f"Metadata: {quote(text)} is not a key and a value. "
                'Write them as customerId:42, and quote what has spaces: city:"New York".'
            ) from error
        terms.append(term)
        text = text[match.end() :]
    if len(terms) > MOST_TERMS:
        raise InvalidArgumentError(f"The metadata filter is over the limit of {MOST_TERMS} terms.")
    for term in terms:
        if masker.is_secret(term.path):
            raise InvalidArgumentError(
                f"Metadata: {quote(term.path)} looks like a secret, and masked values are never searched."
            )
    return terms


def values_in(value: Any, masker: Masker, path: str | None = None) -> Iterator[tuple[str, str | None]]:
    """Each path with a value that it has, as text, or with None where it is secret. A list has each item."""
    if isinstance(value, dict):
        is_secret_here = masker.within(value, masker.is_secret)
        for key, item in value.items():
            below = key if path is None else f"{path}.{key}"
            is_secret = masker.is_secret(below) or is_secret_here(key)
            yield from [(below, None)] if is_secret else values_in(item, masker, below)
    elif isinstance(value, list):
        for item in value:
            yield from values_in(item, masker, path)
    elif path is not None:
        yield path, value if isinstance(value, str) else encode(value).decode()


def has_terms(metadata: JsonObject, terms: Sequence[Term], masker: Masker) -> bool:
    missing: set[tuple[str, str | None]] = set(terms)
    for found in values_in(metadata, masker):
        missing.discard(found)
        if not missing:
            return True
    return False


def mentioning(text: str) -> Condition:
    """Passes all metadata with that text in a key or value, and saves decoding most of the rest."""
    as_stored = encode(storable(text.partition("\0")[0])[:_LOOKED_FOR_LENGTH]).decode()[1:-1]
    return Condition("metadata LIKE ? ESCAPE '!'", ("%" + re.sub("[!%_]", r"!\g<0>", as_stored) + "%",))
