"""Finds the secrets in data, and makes copies of data and of records that are safe to show."""

import dataclasses
import functools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from statedeck.masking import pairs
from statedeck.masking.keys import SECRET_WORDS, SecretKeys
from statedeck.masking.secrets import DISTINCTIVE_LENGTH, MASK, NO_SECRETS, Secrets, hidden, is_guessable

Path = Sequence[str | int]

# The fields of records that hold users' data or free text. The rest is structure, such as a state's name.
_DATA_FIELDS = frozenset(["context", "initialContext", "metadata", "triggerMetadata", "subject", "detail"])
_TEXT_FIELDS = frozenset(["code", "message", "error", "errorCode", "errorMessage", "lastError", "reason"])
# Definitions are never masked.
_DEFINITION_FIELDS = frozenset(["definition", "definitions"])

_SCALARS = (str, int, float, type(None))
_SEQUENCES = (list, tuple)
_MAPPINGS = (dict, Mapping)  # The first is much quicker to check.


class Masker:
    def __init__(self, secret_words: Iterable[str] = SECRET_WORDS) -> None:
        self._keys = SecretKeys(secret_words)
        self.is_secret, self.within = self._keys.is_secret, self._keys.within

    def mask(self, value: Any, secrets: Secrets = NO_SECRETS) -> Any:
        """A copy of a JSON value that is safe to show. `secrets` adds those known from elsewhere."""
        return self.mask_knowing(value, secrets | self.secrets_in(value))

    def mask_knowing(self, value: Any, secrets: Secrets) -> Any:
        """As `mask`, for a caller whose `secrets` already hold the value's own."""
        return self._mask(value, secrets, self.is_secret)

    def _mask(self, value: Any, secrets: Secrets, is_secret: Callable[[object], bool]) -> Any:
        if isinstance(value, str):
            text = secrets.scrub(value)
            spans = list(pairs.values_under(self.is_secret, text))
            return hidden(text, spans) if spans else text
        if isinstance(value, dict):
            is_secret = self.within(value, is_secret)
            return {
                _key(key, secrets): MASK
                if item is not None and is_secret(key)
                else self._mask(item, secrets, self._keys.below(key))
                for key, item in value.items()
            }
        if isinstance(value, _SEQUENCES):
            return [self._mask(item, secrets, is_secret) for item in value]
        is_long_number = secrets and type(value) is int and len(text := str(value)) >= DISTINCTIVE_LENGTH
        return MASK if is_long_number and secrets.scrub_exactly(text) == MASK else value

    def document(self, document: Any, secrets: Secrets = NO_SECRETS) -> None:
        """Masks, in place, the JSON form of any records. Any part of it may quote a secret of any other."""
        places = list(_data_in(document))
        wrapped = [under_keys(path, holder[field]) for holder, field, path in places]
        secrets |= self.secrets_in(wrapped)
        for (holder, field, path), value in zip(places, wrapped, strict=True):
            if field == "path":
                holder[field] = [_key(step, secrets) for step in value]
            else:
                holder[field] = masked_at(self.mask_knowing(value, secrets), path)

    def secret_depth(self, path: Path) -> int:
        """How many steps of a path lead to a secret; 0 if it leads to none."""
        is_secret = self.is_secret
        for depth, step in enumerate(path, 1):
            if isinstance(step, str):
                if is_secret(step):
                    return depth
                is_secret = self._keys.below(step)
        return 0

    def may_hold_secrets(self, encoded: bytes) -> bool:
        """A quick look at JSON, for a caller that can then skip walking it."""
        return self._keys.is_mentioned_in(encoded.decode())

    def secrets_in(self, *sources: object) -> Secrets:
        return Secrets.of(values) if sources and (values := self._values_in(sources)) else NO_SECRETS

    def unguessable_in(self, *sources: object) -> Secrets:
        """The secrets whose fingerprints give nothing away, which matters where they are not stored whole."""
        return Secrets.of(each for each in self._values_in(sources) if not is_guessable(each))

    def _values_in(self, sources: Iterable[object]) -> set[str]:
        found: set[str] = set()
        # A subject is any object, so it may contain itself. Keeping each value keeps its id its own.
        seen: dict[tuple[int, bool], object] = {}
        pending: list[tuple[object, Callable[[object], bool]]] = [
            (_own_attributes(source) or source, self.is_secret)
            for source in sources
            if not isinstance(source, _SCALARS)
        ]
        while pending:
            value, is_secret = pending.pop()
            if (place := (id(value), is_secret is _always)) in seen:
                continue
            seen[place] = value
            if isinstance(value, _MAPPINGS) and is_secret is not _always:
                is_secret = self.within(value, is_secret)
            for key, item in _members(value):
                if isinstance(item, _SCALARS):
                    if is_secret(key) and item is not None and not isinstance(item, bool):
                        found.add(str(item))
                elif key is None:
                    pending.append((item, is_secret))
                else:
                    pending.append((item, _always if is_secret(key) else self._keys.below(key)))
        return found


def _always(_key: object) -> bool:
    return True


def _key(key: Any, secrets: Secrets) -> Any:
    """Data is sometimes filed under a token or a card number. Shorter keys are only names."""
    return secrets.scrub(key) if isinstance(key, str) and len(key) >= 2 * DISTINCTIVE_LENGTH else key


def _data_in(structure: Any) -> Iterator[tuple[dict[str, Any], str, Path]]:
    """Each field that holds data, and the keys that say what it is."""
    if isinstance(structure, _SEQUENCES):
        for item in structure:
            yield from _data_in(item)
    elif isinstance(structure, dict):
        for field, value in structure.items():
            if field in _DATA_FIELDS:
                yield structure, field, ()
            elif field in _TEXT_FIELDS:
                yield structure, field, (field,)
            elif field == "path" and isinstance(value, _SEQUENCES):  # A removal has nothing else.
                yield structure, field, ()
            elif field == "value":  # Of a change to the context.
                yield structure, field, structure["path"]
            elif field not in _DEFINITION_FIELDS and not isinstance(value, _SCALARS):
                yield from _data_in(value)


def _own_attributes(source: object) -> object:
    return None if isinstance(source, _MAPPINGS) else getattr(source, "__dict__", None)


def _members(value: object) -> Iterable[tuple[object, object]]:
    """Goes into data only: following any object's attributes would walk half the process."""
    if isinstance(value, _SEQUENCES):
        return ((None, item) for item in value)
    if isinstance(value, _MAPPINGS):
        return value.items()
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        if hasattr(value, "__dict__"):  # Read directly, or an ORM would load what is missing.
            return vars(value).items()
        return [(field.name, getattr(value, field.name, None)) for field in dataclasses.fields(value)]
    return ()


def under_keys(path: Path, value: Any) -> Any:
    """A value inside the keys that lead to it, which are what tell whether it is a secret."""
    return functools.reduce(
        lambda inner, step: {step: inner} if isinstance(step, str) else [inner], reversed(path), value
    )


def masked_at(masked: Any, path: Path) -> Any:
    """The value that `under_keys` wrapped, which is the mask if anything on the way is."""
    for _ in path:
        if masked != MASK:
            (masked,) = masked.values() if isinstance(masked, dict) else masked
    return masked
