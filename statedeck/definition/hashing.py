"""The content hash. It is taken over JSON as JavaScript would write it, so that it equals duraflows'."""

import hashlib
import re
from decimal import Context, Decimal
from typing import Any

from statedeck.data import JsonObject, encode

_ARRAY_INDEX = re.compile(r"0|[1-9][0-9]{0,9}")
_LARGEST_ARRAY_INDEX = 2**32 - 2
# The thread's own context is the application's, which may round to fewer digits than a float has.
_EVERY_DIGIT = Context(prec=17, Emin=-999, Emax=999, clamp=0)


def content_hash(document: JsonObject) -> str:
    content = {key: value for key, value in document.items() if key not in ("version", "versionPolicy")}
    if isinstance(states := content.get("states"), dict):
        # One top-level state is active at a time, so their order decides nothing.
        content["states"] = {name: _in_order(state) for name, state in states.items()}
    return "sha256:" + hashlib.sha256(canonical_json(content)).hexdigest()


def _in_order(state: Any) -> Any:
    """With lists for what has an order that matters, since keys are sorted.

    That of its children decides which starts and which region goes first, and that of its timeouts decides
    which of two with one deadline does.
    """
    if not isinstance(state, dict):
        return state
    ordered = dict(state)
    if isinstance(children := state.get("states"), dict):
        ordered["states"] = [[name, _in_order(child)] for name, child in children.items()]
    if isinstance(events := state.get("events"), dict):
        timeouts = [name for name, event in events.items() if isinstance(event, dict) and "timeout" in event]
        ordered |= {"timeouts": timeouts} if len(timeouts) > 1 else {}
    return ordered


def canonical_json(value: Any) -> bytes:
    if isinstance(value, dict):
        members = (encode(key) + b":" + canonical_json(value[key]) for key in sorted(value, key=_key_order))
        return b"{" + b",".join(members) + b"}"
    if isinstance(value, list):
        return b"[" + b",".join(map(canonical_json, value)) + b"]"
    # Integers keep every digit. JavaScript would round them, and two definitions would share a hash.
    return _number(value).encode() if isinstance(value, float) else encode(value)


def _key_order(key: str) -> tuple[int, int | bytes]:
    if _ARRAY_INDEX.fullmatch(key) and int(key) <= _LARGEST_ARRAY_INDEX:
        return 0, int(key)
    return 1, key.encode("utf-16-be")


def _number(value: float) -> str:
    if value == 0:
        return "0"
    shortest = Decimal(repr(value)).normalize(_EVERY_DIGIT)
    return format(shortest, "f" if 1e-6 <= abs(value) < 1e21 else "e")
