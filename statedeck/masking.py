"""Hides values under secret-looking keys, and those same values where error text quotes them."""

import dataclasses
import functools
import html
import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from typing import Any
from urllib.parse import quote, quote_plus

MASK = "••••"

SECRET_WORDS = (
    "password",
    "passwords",
    "passphrase",
    "token",
    "secret",
    "secrets",
    "api key",
    "api keys",
    "private key",
    "cvv",
    "cvc",
    "card number",
    "authorization",
)
_ERROR_WORDS = ("error", "errors", "exception", "message", "reason", "stack", "code")

# Splits at separators, digits and changes of case: "X-APIKey2" is X, API, Key, 2.
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_a-zA-Z]+")
_LONGEST_CACHED_KEY, _MOST_CACHED_KEYS = 200, 8192
# A shorter secret is hidden only where it stands alone, or a CVV would eat into every number.
DISTINCTIVE_LENGTH = 6
# One character, as a URL, JSON or HTML escapes it. An error may quote JSON that quotes a URL.
_ESCAPE = re.compile(r"""%[0-9A-Fa-f]{2}|\\u[0-9A-Fa-f]{4}|\\[\\/"']|&#?[0-9A-Za-z]{1,8};""")
_CHARACTER = re.compile(f"{_ESCAPE.pattern}|.", re.DOTALL)
_LAYERS_OF_ESCAPES = 3
_SCALARS = (str, int, float, type(None))
_SEQUENCES = (list, tuple)
_MAPPINGS = (dict, Mapping)  # The first is much quicker to check.
_Place = tuple[dict[Any, Any], Any]


class _KeyMatcher(dict[object, bool]):
    """Tells whether a key holds one of some phrases as whole words.

    A large context asks about the same few keys many times over, and a dict answers without running Python.
    """

    def __init__(self, phrases: Iterable[str]) -> None:
        self._phrases = {"".join(_WORD.findall(phrase)).casefold() for phrase in phrases} - {""}
        self._longest = max(map(len, self._phrases), default=0)

    def __missing__(self, key: object) -> bool:
        if not isinstance(key, str):
            return False
        matches = self._matches(key)
        if len(self) >= _MOST_CACHED_KEYS:
            self.clear()
        if len(key) <= _LONGEST_CACHED_KEY:
            self[key] = matches
        return matches

    def _matches(self, key: str) -> bool:
        runs: list[str] = []
        for word in _WORD.findall(key):
            runs = [run + word.casefold() for run in (*runs, "") if len(run) < self._longest]
            if not self._phrases.isdisjoint(runs):
                return True
        return False


_is_error_text = _KeyMatcher(_ERROR_WORDS).__getitem__


class Masker:
    def __init__(self, secret_words: Iterable[str] = SECRET_WORDS) -> None:
        self.is_secret = _KeyMatcher(secret_words).__getitem__

    def mask(self, value: Any, secrets: Collection[str] = ()) -> Any:
        """A copy of a JSON value that is safe to show. `secrets` adds values known from elsewhere."""
        error_texts: list[_Place] = []
        masked = self._mask(value, error_texts)
        # Gathering the secrets takes longer than masking, and only error text has a use for them.
        if error_texts and (secrets := {*secrets, *self.secrets_in(value)}):
            for holder, key in error_texts:
                holder[key] = _scrub_within(holder[key], secrets)
        return masked

    def _mask(self, value: Any, error_texts: list[_Place]) -> Any:
        """Notes the outermost places in the copy that may hold error text."""
        if isinstance(value, dict):
            masked = dict(value)
            for key, item in value.items():
                if item is not None and self.is_secret(key):
                    masked[key] = MASK
                elif _is_error_text(key):
                    masked[key] = self._mask(item, [])
                    error_texts.append((masked, key))
                elif not isinstance(item, _SCALARS):
                    masked[key] = self._mask(item, error_texts)
            return masked
        return [self._mask(item, error_texts) for item in value] if isinstance(value, _SEQUENCES) else value

    def secrets_in(self, *sources: object) -> set[str]:
        """The secret values in `sources`, in each spelling that an error message may give them."""
        found: set[str] = set()
        # A subject is any object, so it may contain itself. Keeping each value keeps its id its own.
        seen: dict[tuple[int, bool], object] = {}
        pending = [(_own_attributes(source) or source, False) for source in sources]
        while pending:
            value, is_secret = pending.pop()
            if not isinstance(value, _SCALARS):
                if (id(value), is_secret) in seen:
                    continue
                seen[id(value), is_secret] = value
                for key, item in _members(value):
                    below_secret = is_secret or self.is_secret(key)
                    if below_secret or not isinstance(item, _SCALARS):
                        pending.append((item, below_secret))
            elif is_secret and value is not None and not isinstance(value, bool):
                found.update(_spellings(str(value)))
        return found - {"", MASK}


def _scrub_within(masked: Any, secrets: Collection[str]) -> Any:
    if isinstance(masked, dict):
        return {key: _scrub_within(item, secrets) for key, item in masked.items()}
    if isinstance(masked, list):
        return [_scrub_within(item, secrets) for item in masked]
    return scrub(masked, secrets) if isinstance(masked, str) and masked != MASK else masked


def _own_attributes(source: object) -> object:
    return None if isinstance(source, _MAPPINGS) else getattr(source, "__dict__", None)


def _members(value: object) -> Iterable[tuple[object, object]]:
    """Goes into data only: following any object's attributes would walk half the process."""
    if isinstance(value, _SEQUENCES):
        return zip(repeat(""), value)  # No key, so nothing that looks secret.
    if isinstance(value, _MAPPINGS):
        return value.items()
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        if hasattr(value, "__dict__"):  # Read directly, or an ORM would load what is missing.
            return vars(value).items()
        return [(field.name, getattr(value, field.name, None)) for field in dataclasses.fields(value)]
    return ()


def _spellings(secret: str) -> Iterator[str]:
    yield secret.strip()
    if not secret.isalnum():
        yield repr(secret)[1:-1].strip()
        yield json.dumps(secret)[1:-1].strip()
        yield quote_plus(secret, errors="replace")
        yield quote(secret, errors="replace")
        yield quote(secret, safe="", errors="replace")
        scheme, _, credentials = secret.partition(" ")
        if scheme.casefold() in ("bearer", "basic", "token"):
            yield credentials.strip()


def under_keys(path: Sequence[str | int], value: Any) -> Any:
    """A value inside the keys that lead to it, which are what tell whether it is a secret."""
    return functools.reduce(lambda inner, step: {step: inner}, reversed(path), value)


def masked_at(masked: Any, path: Sequence[str | int]) -> Any:
    """The value at a path, which is the mask if anything on the way is."""
    return functools.reduce(lambda value, step: MASK if value == MASK else value[step], path, masked)


def scrub(text: str, secrets: Collection[str]) -> str:
    """`text` with each of `secrets` hidden, even where some of its characters are escaped."""
    for secret in sorted((secret for secret in secrets if secret in text), key=len, reverse=True):
        if len(secret) >= DISTINCTIVE_LENGTH:
            text = text.replace(secret, MASK)
        else:
            text = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", MASK, text)
    return _scrub_escaped(text, secrets) if secrets and _ESCAPE.search(text) else text


def _scrub_escaped(text: str, secrets: Collection[str]) -> str:
    """Encoders differ in what they escape, so this decodes the text and does not guess their spellings."""
    # A secret's own characters may look like an escape, and are then decoded with the rest.
    forms = {form for each in secrets for form in (each, _unescaped(each)) if len(form) >= DISTINCTIVE_LENGTH}
    pieces, kept_from = [], 0
    for start, end in sorted(_escaped_spans(text, forms, _LAYERS_OF_ESCAPES)):
        if start >= kept_from:
            pieces += [text[kept_from:start], MASK]
        kept_from = max(kept_from, end)
    return "".join(pieces) + text[kept_from:]


def _escaped_spans(text: str, secrets: Collection[str], layers: int) -> list[tuple[int, int]]:
    if not layers or (plain := _unescaped(text)) == text:
        return []
    spans = [
        found.span() for each in secrets if each in plain for found in re.finditer(re.escape(each), plain)
    ]
    spans += _escaped_spans(plain, secrets, layers - 1)
    places = [*(each.start() for each in _CHARACTER.finditer(text)), len(text)] if spans else []
    return [(places[start], places[end]) for start, end in spans]


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(_character_of, text)


def _character_of(match: re.Match[str]) -> str:
    """Always one, so that a place in the decoded text can be traced back."""
    if (escape := match[0]).startswith("&"):
        return html.unescape(escape)[:1] or "&"
    return escape[1] if len(escape) == 2 else chr(int(escape.lstrip("%\\u"), 16))
