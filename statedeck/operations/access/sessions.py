"""Signing in. A session is a row, so ending it also ends every copy of its cookie."""

import hmac
import secrets
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import bindparam, select

from statedeck.errors import InvalidArgumentError
from statedeck.operations import audit
from statedeck.operations.access import sign_in_throttle
from statedeck.operations.access.accounts import LOCK, Account, Accounts
from statedeck.operations.access.credentials import decoy_hash, digest, fold, hash_password, password_matches
from statedeck.operations.querying.database import sql_store
from statedeck.operations.querying.selecting import fetch
from statedeck.principal import Principal
from statedeck.runtime import Runtime
from statedeck.store.rows import to_micros
from statedeck.store.schema.people import sessions, users

LIFETIME = timedelta(days=14)

_HOLDER = (
    select(*users.c["name", "role"])
    .join(sessions, sessions.c.folded_name == users.c.folded_name)
    .where(sessions.c.secret_hash == bindparam("hash"), sessions.c.created_at > bindparam("oldest"))
)


class WrongPasswordError(InvalidArgumentError):
    def __init__(self) -> None:
        super().__init__("That name and password do not match an account.")


class Visitor(NamedTuple):
    """`mark` is the one that this browser's last session gave it."""

    address: str
    mark: str = ""


class Session(NamedTuple):
    """`mark` outlasts the session, and shows that the browser once knew the present password."""

    secret: str
    mark: str


class Sessions:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._store = sql_store(runtime)
        self._accounts = Accounts(runtime)

    def sign_in(self, name: str, password: str, visitor: Visitor) -> Session:
        return self.begin(self._verify(name, password, visitor), visitor)

    def begin(self, user: Account, visitor: Visitor) -> Session:
        secret, now = secrets.token_urlsafe(32), self._runtime.now()
        row = {"secret_hash": digest(secret), "folded_name": fold(user.name), "created_at": to_micros(now)}
        with self._store.writing(LOCK) as connection:
            self._check_unchanged(user)
            connection.execute(sessions.delete().where(sessions.c.created_at <= to_micros(now - LIFETIME)))
            connection.execute(sessions.insert(), row)
            audit.record(self._runtime, "sign_in", {"address": visitor.address}, actor=user.name)
        return Session(secret, _mark(user.password_hash, secrets.token_hex(16)))

    def holder(self, secret: str) -> Principal | None:
        rows = fetch(
            self._store, _HOLDER, hash=digest(secret), oldest=to_micros(self._runtime.now() - LIFETIME)
        )
        return Principal(*rows[0]) if rows else None

    def sign_out(self, secret: str) -> None:
        with self._store.writing(LOCK) as connection:
            if holder := self.holder(secret):
                connection.execute(sessions.delete().where(sessions.c.secret_hash == digest(secret)))
                audit.record(self._runtime, "sign_out", {}, actor=holder.name)

    def change_password(self, principal: Principal, current: str, new: str, visitor: Visitor) -> Session:
        """Ends all the user's sessions, and gives the one that takes their place."""
        user = self._verify(principal.name, current, visitor)
        password_hash = hash_password(new)  # Slow, so before the lock.
        with self._store.writing(LOCK):
            self._check_unchanged(user)
            user = self._accounts.set_password_hash(principal.name, password_hash, principal=principal)
            return self.begin(user, visitor)

    def _verify(self, name: str, password: str, visitor: Visitor) -> Account:
        decoy = decoy_hash()  # Made on first use, whichever kind of name that is.
        user = self._accounts.find_user(name)
        password_hash = user.password_hash if user else decoy
        expected = _mark(password_hash, visitor.mark.partition(".")[0])
        is_known = hmac.compare_digest(digest(expected), digest(visitor.mark))
        counters = sign_in_throttle.counters_for(name, visitor.address, visitor.mark if is_known else None)
        was_last_try = sign_in_throttle.count_guess(self._runtime, counters)
        if password_matches(password_hash, password) and user:
            sign_in_throttle.forgive(self._runtime, counters)
            return user
        if was_last_try:
            # Written for any name, to take the same time. One that is no account's may be a password.
            detail = {"name": user and user.name, "address": visitor.address}
            audit.record(self._runtime, "slow_sign_in", detail, actor=None)
        raise WrongPasswordError

    def _check_unchanged(self, user: Account) -> None:
        """A reset may have come while the old password was being checked."""
        found = self._accounts.find_user(user.name)
        if found is None or found.password_hash != user.password_hash:
            raise WrongPasswordError


def _mark(password_hash: str, nonce: str) -> str:
    signature = hmac.new(password_hash.encode(), nonce.encode(errors="replace"), "sha256")
    return f"{nonce}.{signature.hexdigest()}"
