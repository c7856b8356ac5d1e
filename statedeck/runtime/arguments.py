"""Checks on what callers pass, each naming the argument at fault."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import TypeVar

from statedeck import limits
from statedeck.data import JsonObject, as_integer, snapshot
from statedeck.errors import InvalidArgumentError
from statedeck.text import describe_type, name_fault, storable

T = TypeVar("T")

_UUID = re.compile("-".join(f"[0-9a-f]{{{digits}}}" for digits in (8, 4, 4, 4, 12)))


def as_uuid(value: object) -> str | None:
    """`value` as stored, in lower case; None if it cannot be any instance's UUID."""
    text = str(value).lower()
    return text if _UUID.fullmatch(text) else None


def positive_integer(value: object, name: str) -> int:
    number = as_integer(value)
    if number is None or number < 1:
        raise InvalidArgumentError(f"{name} must be a whole number from 1 up.")
    return number


def non_negative_integer(value: object, name: str) -> int:
    number = as_integer(value)
    if number is None or number < 0:
        raise InvalidArgumentError(f"{name} must be a whole number from 0 up.")
    return number


def check_name(value: object, name: str) -> None:
    if fault := name_fault(value):
        raise InvalidArgumentError(f"{name} {fault}.")


def json_object(value: object, name: str) -> JsonObject:
    """The runtime's own copy of a caller's context or metadata."""
    if value is None:
        return {}
    if not isinstance(value, Mapping):
        raise InvalidArgumentError(f"{name} must be an object, not {describe_type(value)}.")
    return json_value(dict(value), name)


def json_value(value: T, name: str) -> T:
    encoded, copy = snapshot(value, name)
    if len(encoded) > limits.CONTEXT_BYTES:
        raise InvalidArgumentError(
            f"{name} is over the limit of {limits.in_megabytes(limits.CONTEXT_BYTES)}."
        )
    return copy


def check_attribution(actor: object, reason: object) -> None:
    if actor is not None:
        check_name(actor, "actor")
    check_remark(reason, "reason")


def check_remark(value: object, name: str) -> None:
    if value is not None:
        if not isinstance(value, str) or len(value) > limits.REASON_LENGTH:
            raise InvalidArgumentError(f"{name} must be text of at most {limits.REASON_LENGTH:,} characters.")
        snapshot(value, name)


def utc_time(value: object, name: str) -> datetime:
    if not isinstance(value, datetime) or value.utcoffset() is None:
        raise InvalidArgumentError(f"{name} must be a datetime with a time zone.")
    try:
        return value.astimezone(UTC)
    except OverflowError:
        raise InvalidArgumentError(f"{name} is out of range: in UTC its year must be 1 to 9999.") from None


def check_idempotency(key: object, fingerprint: object) -> None:
    if key is None:
        if fingerprint is not None:
            raise InvalidArgumentError("An idempotency fingerprint needs an idempotency key.")
        return
    for name, value in (("key", key), ("fingerprint", fingerprint)):
        if value is None:
            continue
        if not isinstance(value, str) or not value.strip() or storable(value) != value:
            raise InvalidArgumentError(f"The idempotency {name} must be valid, non-blank text with no NUL.")
        if len(value.encode()) > limits.IDEMPOTENCY_KEY_BYTES:
            raise InvalidArgumentError(
                f"The idempotency {name} is over the limit of {limits.IDEMPOTENCY_KEY_BYTES} bytes."
            )
