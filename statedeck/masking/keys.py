"""Tells which keys look secret."""

import re
import string
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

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
    "credit card",
    "debit card",
    "authorization",
)

# The keys of a pair, such as a header or a variable in a list of them.
_NAME_KEYS, _VALUE_KEYS = ("name", "Name", "key", "Key"), ("value", "Value")
PAIR_KEYS = _NAME_KEYS + _VALUE_KEYS

# Splits at separators, digits and changes of case: "X-APIKey2" is X, API, Key, 2.
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_a-zA-Z]+")
_SEPARATORS = (string.punctuation + string.whitespace).encode()
_LONGEST_CACHED_KEY, _MOST_CACHED_KEYS = 200, 8192


class _Answers(dict[object, bool]):
    """A large context asks about the same few keys many times over, and a dict answers with no Python."""

    def __init__(self, question: Callable[[list[str]], bool]) -> None:
        self._question = question

    def __missing__(self, key: object) -> bool:
        if not isinstance(key, str):
            return False
        answer = self._question(_words(key))
        if len(self) >= _MOST_CACHED_KEYS:
            self.clear()
        if len(key) <= _LONGEST_CACHED_KEY:
            self[key] = answer
        return answer


class SecretKeys:
    """A key is secret if it holds a phrase as whole words, or ends one that its parent began: card.number."""

    def __init__(self, phrases: Iterable[str]) -> None:
        forms = [form for words in map(_words, phrases) if words for form in _with_plurals(words)]
        self._phrases = {"".join(words) for words in forms}
        self._beginnings = {"".join(words[:end]) for words in forms for end in range(1, len(words))}
        firsts = {words[0] for words in forms}
        # Text that has "cards" also has "card".
        self._stems = [each.encode() for each in firsts if each[:-1] not in firsts]
        self._longest = max(map(len, self._phrases), default=0)
        self.is_secret = _Answers(self._holds_phrase).__getitem__
        self._ends_mid_phrase = _Answers(self._ends_with_beginning).__getitem__

    def below(self, parent: object) -> Callable[[object], bool]:
        """The test for the keys directly under `parent`, or in a list there."""
        if not self._ends_mid_phrase(parent):
            return self.is_secret
        return lambda key: self.is_secret(f"{parent}.{key}")

    def within(
        self, holder: Mapping[Any, Any], is_secret: Callable[[object], bool]
    ) -> Callable[[object], bool]:
        """The test for the keys of `holder`. If that is a pair, its name stands for its value's key."""
        if holder.keys().isdisjoint(_VALUE_KEYS):
            return is_secret
        if any(isinstance(name := holder.get(key), str) and is_secret(name) for key in _NAME_KEYS):
            return lambda key: key in _VALUE_KEYS or is_secret(key)
        return is_secret

    def is_mentioned_in(self, text: str) -> bool:
        """False only if no key in it can be secret."""
        letters = text.casefold().encode().translate(None, _SEPARATORS)
        return any(map(letters.__contains__, self._stems))

    def _holds_phrase(self, words: list[str]) -> bool:
        return any(not self._phrases.isdisjoint(runs) for runs in self._runs(words))

    def _ends_with_beginning(self, words: list[str]) -> bool:
        *_, last = [], *self._runs(words)
        return not self._beginnings.isdisjoint(last)

    def _runs(self, words: list[str]) -> Iterator[list[str]]:
        """For each word, the runs of words that end with it."""
        runs: list[str] = []
        for word in words:
            yield (runs := [run + word for run in (*runs, "") if len(run) < self._longest])


def _words(text: str) -> list[str]:
    return [word.casefold() for word in _WORD.findall(text)]


def _with_plurals(words: list[str]) -> list[list[str]]:
    """A list is named in the plural, as in cards[0].number."""
    return [words, *([*words[:at], f"{words[at]}s", *words[at + 1 :]] for at in range(len(words) - 1))]
