"""Reads JSON that a person typed or a program sent."""

from typing import Any

from statedeck.data import snapshot
from statedeck.definition import read_json
from statedeck.errors import InvalidArgumentError


def parse_json(text: str | bytes, what: str) -> Any:
    """The value, or None for blank text. A refusal starts with `what`."""
    if not text.strip():
        return None
    source = read_json(text)
    if source.errors:
        raise InvalidArgumentError(f"{what}: {source.errors[0]}")
    return source.data


def parse_value(text: str | bytes, what: str) -> Any:
    """As `parse_json`, and also refuses what Python reads but JSON lacks, such as NaN."""
    return snapshot(parse_json(text, what), what)[1]
