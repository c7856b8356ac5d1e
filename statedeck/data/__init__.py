"""JSON values: checking and copying them, freezing them, and describing how they changed."""

from statedeck.data.changes import Change, apply_changes, changes_between
from statedeck.data.frozen import EMPTY, freeze
from statedeck.data.strict import JsonObject, NotJsonError, as_integer, decode, encode, json_faults, snapshot

__all__ = [
    "EMPTY",
    "Change",
    "JsonObject",
    "NotJsonError",
    "apply_changes",
    "as_integer",
    "changes_between",
    "decode",
    "encode",
    "freeze",
    "json_faults",
    "snapshot",
]
