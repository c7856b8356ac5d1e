"""How names are compared, and how passwords and random secrets are kept."""

import functools
import hashlib
import secrets

from werkzeug.security import check_password_hash, generate_password_hash

from statedeck.data import snapshot
from statedeck.errors import InvalidArgumentError

SHORTEST_PASSWORD, LONGEST_PASSWORD = 8, 1_000


def fold(name: str) -> str:
    return name.strip().casefold()


def digest(text: str) -> str:
    """A fast hash, which is enough for text that is long and random."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def hash_password(password: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise InvalidArgumentError(
            f"The password must have from {SHORTEST_PASSWORD} to {LONGEST_PASSWORD:,} characters."
        )
    snapshot(password, "The password")  # Refuses what a terminal in another encoding sends.
    return generate_password_hash(password)


@functools.cache
def decoy_hash() -> str:
    """Stands in for an unknown name's, so that the time taken does not tell which names exist."""
    return generate_password_hash(secrets.token_hex())


def password_matches(password_hash: str, password: str) -> bool:
    return check_password_hash(password_hash, password[: LONGEST_PASSWORD + 1])
