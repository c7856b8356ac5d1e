"""UUIDs: random, ordered by time, or worked out from other values."""

import hashlib
import os
import time

import msgspec


def new_uuid() -> str:
    """A random UUID. `str(uuid4())` gives the same at four times the cost, and a step takes two."""
    return format_uuid(os.urandom(16))


def new_instance_uuid() -> str:
    """Ordered by time, so that the newest rows of each index by instance lie together on a few pages."""
    return format_uuid((time.time_ns() // 1_000_000).to_bytes(6) + os.urandom(10), version=7)


def uuid_from(*values: object) -> str:
    """The same for the same JSON values, whatever the order of their keys."""
    return format_uuid(hashlib.blake2b(msgspec.json.encode(values, order="sorted"), digest_size=16).digest())


def format_uuid(sixteen: bytes, version: int = 4) -> str:
    digits = sixteen.hex()
    variant = "89ab"[sixteen[8] & 3]
    return f"{digits[:8]}-{digits[8:12]}-{version}{digits[13:16]}-{variant}{digits[17:20]}-{digits[20:]}"
