"""Who may sign in or call the API, and in which role."""

import functools
import hashlib
import hmac
import secrets
from typing import NamedTuple

from werkzeug.security import check_password_hash, generate_password_hash

from statedeck.data import snapshot
from statedeck.errors import InvalidArgumentError
from statedeck.operations.database import sql_store
from statedeck.operations.roles import Identity, Role
from statedeck.runtime import Runtime
from statedeck.runtime.arguments import check_name
from statedeck.store import schema
from statedeck.store.rows import to_micros
from statedeck.text import name_fault, quote

SHORTEST_PASSWORD, LONGEST_PASSWORD = 8, 1_000
# Leaves room for the prefix that marks a token in history.
_NAME_LENGTH = 100
_LOCK = "The accounts"


class Account(NamedTuple):
    """`stamp` changes with the password, which ends the sessions that hold the old one."""

    identity: Identity
    stamp: str


class Accounts:
    def __init__(self, runtime: Runtime) -> None:
        self._store = sql_store(runtime)
        self._now = runtime.now

    def session_key(self) -> str:
        """Made once and kept in the database, so that sessions work across restarts and processes."""
        with self._store.writing(_LOCK) as connection:
            if rows := self._store.read("SELECT value FROM statedeck_settings WHERE name = 'session_key'"):
                return str(rows[0][0])
            key = secrets.token_urlsafe(32)
            connection.execute(schema.settings.insert(), {"name": "session_key", "value": key})
            return key

    def setup_code(self) -> str | None:
        """The secret in the link that creates the first admin. There is none once an account exists."""
        if self._store.read("SELECT 1 FROM statedeck_users LIMIT 1"):
            return None
        return hmac.new(self.session_key().encode(), b"setup", "sha256").hexdigest()[:32]

    def add_user(self, name: str, password: str, role: Role, *, only_if_first: bool = False) -> Account:
        name = _checked_name(name, "The user name")
        row = {
            "folded_name": name.casefold(),
            "name": name,
            "role": role,
            "password_hash": _hash_password(password),
            "created_at": to_micros(self._now()),
        }
        with self._store.writing(_LOCK) as connection:
            if only_if_first and self.setup_code() is None:
                raise InvalidArgumentError("An account already exists. Sign in instead.")
            if self._user(name):
                raise InvalidArgumentError(f"There is already a user named {quote(name)}.")
            connection.execute(schema.users.insert(), row)
        return Account(Identity(name, role), _digest(str(row["password_hash"])))

    def set_password(self, name: str, password: str) -> None:
        change = schema.users.update().values(password_hash=_hash_password(password))
        with self._store.writing(_LOCK) as connection:
            connection.execute(change.where(schema.users.c.folded_name == self._existing(name)))

    def remove_user(self, name: str) -> None:
        with self._store.writing(_LOCK) as connection:
            connection.execute(
                schema.users.delete().where(schema.users.c.folded_name == self._existing(name))
            )

    def users(self) -> list[Identity]:
        return [
            Identity(*row) for row in self._store.read("SELECT name, role FROM statedeck_users ORDER BY 1")
        ]

    def find_user(self, name: str) -> Account | None:
        user = self._user(name)
        return user and Account(user[0], _digest(user[1]))

    def sign_in(self, name: str, password: str) -> Account | None:
        user = self._user(name)
        # An unknown name costs the same work, so that the time taken does not tell which names exist.
        matches = check_password_hash(user[1] if user else _decoy_hash(), password[: LONGEST_PASSWORD + 1])
        return Account(user[0], _digest(user[1])) if user and matches else None

    def _user(self, name: str) -> tuple[Identity, str] | None:
        if name_fault(name):
            return None
        query = "SELECT name, role, password_hash FROM statedeck_users WHERE folded_name = ?"
        rows = self._store.read(query, name.strip().casefold())
        return (Identity(*rows[0][:2]), rows[0][2]) if rows else None

    def _existing(self, name: str) -> str:
        if self._user(name) is None:
            raise InvalidArgumentError(f"There is no user named {quote(name)}.")
        return name.strip().casefold()

    def create_token(self, name: str, role: Role) -> str:
        """The token's text, which is not kept and cannot be shown again."""
        name = _checked_name(name, "The token's name")
        token = f"sd_{secrets.token_urlsafe(32)}"
        row = {"name": name, "token_hash": _digest(token), "role": role, "created_at": to_micros(self._now())}
        with self._store.writing(_LOCK) as connection:
            if any(existing.name == name for existing in self.tokens()):
                raise InvalidArgumentError(f"There is already a token named {quote(name)}.")
            connection.execute(schema.tokens.insert(), row)
        return token

    def revoke_token(self, name: str) -> None:
        with self._store.writing(_LOCK) as connection:
            if all(existing.name != name for existing in self.tokens()):
                raise InvalidArgumentError(f"There is no token named {quote(name)}.")
            connection.execute(schema.tokens.delete().where(schema.tokens.c.name == name))

    def tokens(self) -> list[Identity]:
        return [
            Identity(*row) for row in self._store.read("SELECT name, role FROM statedeck_tokens ORDER BY 1")
        ]

    def token_holder(self, token: str) -> Identity | None:
        rows = self._store.read(
            "SELECT name, role FROM statedeck_tokens WHERE token_hash = ?", _digest(token)
        )
        return Identity(f"token:{rows[0][0]}", rows[0][1]) if rows else None


def _checked_name(name: str, what: str) -> str:
    check_name(name, what)
    # History tells people from tokens and the command line by "token:" and "cli:".
    if len(name) > _NAME_LENGTH or ":" in name:
        raise InvalidArgumentError(f"{what} must have at most {_NAME_LENGTH} characters, and no colon.")
    return name.strip()


def _hash_password(password: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise InvalidArgumentError(
            f"The password must have from {SHORTEST_PASSWORD} to {LONGEST_PASSWORD:,} characters."
        )
    snapshot(password, "The password")  # Refuses what a terminal in another encoding sends.
    return generate_password_hash(password)


@functools.cache
def _decoy_hash() -> str:
    return generate_password_hash(secrets.token_hex())


def _digest(text: str) -> str:
    """A fast hash, which is enough for text that is long and random."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
