"""Accepts a value only if it will come back from storage exactly as it went in."""

import gc
import math
import sys
from collections.abc import Iterator
from itertools import islice
from typing import Any, TypeVar

import msgspec

from statedeck import limits
from statedeck.errors import InvalidArgumentError
from statedeck.text import Location, describe_type, format_path

JsonObject = dict[str, Any]
T = TypeVar("T")


class NotJsonError(InvalidArgumentError):
    def __init__(self, location: Location, fault: str) -> None:
        super().__init__(f"{format_path(location) or 'The value'} {fault}.")
        self.location = location
        self.fault = fault


def _plain_scalar(value: object) -> object:
    """Subclasses of str, int and float, which msgspec leaves to a hook, count as their base."""
    if isinstance(value, str):
        return "".join(value)
    if isinstance(value, int | float):
        return int(value) if isinstance(value, int) else float(value)
    raise TypeError(type(value))


encode = msgspec.json.Encoder(enc_hook=_plain_scalar).encode
_decode = msgspec.json.Decoder().decode
_LARGE_TEXT = 256 * 1024


def decode(text: bytes | str | msgspec.Raw) -> Any:
    """JSON holds no cycles, yet Python's collector would walk a large value over and over as it grows.

    Only the call that turned the collector off turns it on, so neither threads nor a host's choice are upset.
    """
    if len(text) < _LARGE_TEXT or not gc.isenabled():
        return _decode(text)
    gc.disable()
    try:
        return _decode(text)
    finally:
        gc.enable()


def snapshot(value: T, *location: str | int) -> tuple[bytes, T]:
    """`value` as JSON text and as an independent copy, or NotJsonError naming the first bad part."""
    # The encoder quietly rewrites NaN, dates, tuples and number keys. Comparing the round trip
    # catches all of those at C speed, so Python walks the value only to word a refusal.
    try:
        encoded = encode(value)
        copy = decode(encoded)
        if copy == value and not _too_deep(encoded):
            return encoded, copy
    except (TypeError, ValueError, OverflowError, RecursionError, msgspec.MsgspecError):
        pass
    raise next(_faults(value, location, 1), NotJsonError(location, "is not JSON"))


def json_faults(value: object, most: int) -> list[NotJsonError]:
    """The first few parts of `value` that `snapshot` would refuse."""
    return list(islice(_faults(value, (), 1), most))


def as_integer(value: object) -> int | None:
    """`value` as a whole number that every JSON client reads exactly; None if it is not one."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, int) and not isinstance(value, bool) and abs(value) <= limits.INTEGER:
        return value
    return None


_SQUARE_BRACKETS = bytes.maketrans(b"{}", b"[]")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))


def _too_deep(encoded: bytes) -> bool:
    if encoded.count(b"{") + encoded.count(b"[") <= limits.NESTING:
        return False
    unescaped = encoded.replace(b"\\\\", b"").replace(b'\\"', b"")
    skeleton = unescaped.translate(_SQUARE_BRACKETS, _NOT_STRUCTURE).replace(b'""', b"")
    brackets = b"".join(skeleton.split(b'"')[::2])
    for _ in range(limits.NESTING):  # Each pass strips the innermost level.
        brackets = brackets.replace(b"[]", b"")
    return bool(brackets)


def _faults(value: object, location: Location, depth: int) -> Iterator[NotJsonError]:
    if not isinstance(value, dict | list):
        if fault := _scalar_fault(value):
            yield NotJsonError(location, fault)
    elif depth > limits.NESTING:
        yield NotJsonError(location[:4], f"is nested deeper than the limit of {limits.NESTING} levels")
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _faults(item, (*location, index), depth + 1)
    else:
        for key, item in value.items():
            if not isinstance(key, str):
                yield NotJsonError(
                    location, f"has a key that is {describe_type(key)}, but JSON keys are text"
                )
            elif fault := _scalar_fault(key):
                yield NotJsonError(location, f"has a key that {fault}")
            else:
                yield from _faults(item, (*location, key), depth + 1)


def _scalar_fault(value: object) -> str | None:
    match value:
        case None | bool():
            return None
        case str():
            return None if value.encode(errors="ignore").decode() == value else "is not valid Unicode"
        case float():
            return None if math.isfinite(value) else f"is {value}, which is not a JSON number"
        case int():
            digits = sys.int_info.default_max_str_digits
            return None if value.bit_length() < digits * 3.3 else f"is a number of over {digits:,} digits"
    return f"is {describe_type(value)}, which is not JSON"
