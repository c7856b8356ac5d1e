"""Knows secrets again in text by their fingerprints, which can be stored where the secrets must not be.

A fingerprint is the secret's first character, which tells where to look; a hash of its beginning, which
finds a quotation that was cut short; a hash of all of it; whether it has spaces; and its length.
"""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from hashlib import blake2b
from typing import Any
from urllib.parse import quote, quote_plus

from msgspec import to_builtins

from statedeck.masking import cards
from statedeck.masking.cards import Span
from statedeck.masking.escapes import spans_in, unescaped
from statedeck.text import storable

MASK = "••••"
# A shorter secret is hidden only where it stands alone, or a CVV would eat into every number.
DISTINCTIVE_LENGTH = 6
# One that is shorter still is hidden only under its key.
_SHORTEST = 3
# Long enough that ordinary text seldom begins as a secret does.
_BEGINNING = 12
_HASH_BYTES = 5
_BEGINNING_HASH, _WHOLE_HASH, _HAS_SPACES, _LENGTH = slice(1, 11), slice(11, 21), 21, slice(22, None)
_UNBROKEN = re.compile(r"""[^\s"'…]*""")

# Fingerprints that begin alike, by their length and then by the hash of the whole.
_Candidates = dict[int, dict[str, str]]


class Secrets:
    def __init__(self, fingerprints: Iterable[str] = ()) -> None:
        self.fingerprints = frozenset(fingerprints)

    @classmethod
    def of(cls, values: Iterable[str]) -> "Secrets":
        """Each in every spelling that a message may give it."""
        spellings = {spelling for value in values for spelling in spellings_of(value)}
        return cls(_fingerprint(each) for each in spellings if len(each) >= _SHORTEST and each != MASK)

    def __bool__(self) -> bool:
        return bool(self.fingerprints)

    def __or__(self, other: "Secrets") -> "Secrets":
        if not (self.fingerprints and other.fingerprints):
            return self if self.fingerprints else other
        return Secrets(self.fingerprints | other.fingerprints)

    def distinctive(self) -> "Secrets":
        """For text about many instances, among which some CVV would be the number of the ticket."""
        return Secrets(each for each in self.fingerprints if int(each[_LENGTH]) >= DISTINCTIVE_LENGTH)

    def scrub(self, text: str) -> str:
        """`text` without these secrets, their beginnings, or any card number."""
        return hidden(text, spans_in(text, self._anything_secret)) if len(text) >= _SHORTEST else text

    def scrub_exactly(self, text: str) -> str:
        """For data that is then stored, where a wrong guess would destroy it."""
        return hidden(text, spans_in(text, lambda plain: (span for span, _ in self._quoted(plain, False))))

    def quoted_in(self, value: Any) -> "Secrets":
        """Those that any key, text or number quotes, in a JSON value or in records."""
        found: set[str] = set()

        def note(plain: str) -> list[Span]:
            found.update(fingerprint for _, fingerprint in self._quoted(plain))
            return []

        if self:
            spans_in("\n".join(_texts_in(to_builtins(value))), note)
        return Secrets(found)

    def _anything_secret(self, text: str) -> Iterator[Span]:
        yield from (span for span, _ in self._quoted(text))
        yield from cards.security_codes(text)
        yield from (span for span, digits in cards.long_numbers(text) if cards.is_card_number(digits))

    @cached_property
    def _index(self) -> dict[tuple[str, int], dict[str, _Candidates]]:
        """By first character and length of the beginning, and then by the beginning's hash."""
        index: dict[tuple[str, int], dict[str, _Candidates]] = {}
        for each in self.fingerprints:
            length = int(each[_LENGTH])
            by_beginning = index.setdefault((each[0], min(length, _BEGINNING)), {})
            by_beginning.setdefault(each[_BEGINNING_HASH], {}).setdefault(length, {})[each[_WHOLE_HASH]] = (
                each
            )
        return index

    def _quoted(self, text: str, or_begun: bool = True) -> Iterator[tuple[Span, str]]:
        for span, digits in cards.long_numbers(text) if self else ():  # However it is spaced.
            if (fingerprint := _fingerprint(digits)) in self.fingerprints:
                yield span, fingerprint
        for (first, length), by_beginning in self._index.items():
            start = -1
            while (start := text.find(first, start + 1, max(len(text) - length + 1, 0))) >= 0:
                if candidates := by_beginning.get(_hash(text[start : start + length])):
                    yield from (whole := list(_quoted_whole(text, start, candidates)))
                    if or_begun and not whole and max(candidates) > _BEGINNING:
                        yield _begun(text, start, next(iter(candidates[max(candidates)].values())))


NO_SECRETS = Secrets()


def _quoted_whole(text: str, start: int, candidates: _Candidates) -> Iterator[tuple[Span, str]]:
    for length, by_hash in candidates.items():
        end = start + length
        stands_alone = not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum())
        if (found := by_hash.get(_hash(text[start:end]))) and (stands_alone or length >= DISTINCTIVE_LENGTH):
            yield (start, end), found


def _begun(text: str, start: int, fingerprint: str) -> tuple[Span, str]:
    """There is no telling where the quotation ends, so it is taken to go on as far as it can."""
    end = min(start + int(fingerprint[_LENGTH]), len(text))
    if fingerprint[_HAS_SPACES] == "-" and (rest := _UNBROKEN.match(text, start + _BEGINNING, end)):
        end = rest.end()
    return (start, end), fingerprint


def _hash(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=_HASH_BYTES).hexdigest()


def _fingerprint(secret: str) -> str:
    spaces = "-" if _UNBROKEN.fullmatch(secret) else "+"
    return f"{storable(secret[0])[0]}{_hash(secret[:_BEGINNING])}{_hash(secret)}{spaces}{len(secret)}"


def is_guessable(secret: str) -> bool:
    """Whether whoever reads the database could find it from its fingerprint, by trying every value."""
    return len(secret) < DISTINCTIVE_LENGTH or cards.is_card_number(cards.as_long_number(secret) or "")


def spellings_of(secret: str) -> Iterator[str]:
    yield secret.strip()
    if secret.isalnum():
        return
    yield cards.as_long_number(secret.strip()) or ""
    # Its own characters may look like an escape, and are then decoded with the rest.
    yield unescaped(secret).strip()
    yield repr(secret)[1:-1].strip()
    yield json.dumps(secret)[1:-1].strip()
    yield quote_plus(secret, errors="replace")
    yield quote(secret, errors="replace")
    yield quote(secret, safe="", errors="replace")
    scheme, _, credentials = secret.partition(" ")
    if scheme.casefold() in ("bearer", "basic", "token"):
        yield credentials.strip()


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from map(str, value)
        yield from _texts_in(list(value.values()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _texts_in(item)
    elif value is not None:
        yield str(value)


def hidden(text: str, spans: list[Span]) -> str:
    pieces, kept_from = [], 0
    for start, end in sorted(spans):
        if start >= kept_from:
            pieces += [text[kept_from:start], MASK]
        kept_from = max(kept_from, end)
    return "".join(pieces) + text[kept_from:]
