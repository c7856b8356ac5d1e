"""Keeps the answer to a request under its idempotency key, so that a repeat gets it and does nothing.

A request claims its key, acts, and stores its answer: three commits. If its process dies between the last
two, its lease runs out and a repeat acts again. What must never happen twice has a receipt in its own commit.

An answer may hold a new token or session, and a request a password. So the key is stored only as a hash,
the request only as a hash under that key, and the answer encrypted with it.
"""

import base64
import hmac
import secrets
import zlib
from datetime import timedelta
from typing import NamedTuple

from cryptography.fernet import Fernet
from sqlalchemy import bindparam, select

from statedeck.errors import InvalidArgumentError
from statedeck.operations.querying.database import sql_store
from statedeck.operations.querying.selecting import fetch
from statedeck.runtime import Runtime
from statedeck.store.rows import to_micros
from statedeck.store.schema.answers import answers

LEASE = timedelta(seconds=30)
# Each claim adds one row and drops up to this many, so the table shrinks back and no claim is slow.
_MOST_DROPPED = 20

_KEPT = select(*answers.c["fingerprint", "has_failed", "answer"]).where(
    answers.c.key_hash == bindparam("hash"), answers.c.expires_at > bindparam("now")
)


class KeyReusedError(InvalidArgumentError):
    http_status = 422


class StillRunningError(InvalidArgumentError):
    http_status = 409


class _Row(NamedTuple):
    fingerprint: str
    has_failed: bool
    answer: str | None


class KeyedRequest:
    """One try at a request. `key` must tell callers apart, and `content` is all that was asked for."""

    def __init__(self, runtime: Runtime, key: bytes, content: bytes) -> None:
        self._runtime = runtime
        self._store = sql_store(runtime)
        self._key_hash = hmac.digest(key, b"row", "sha256").hex()
        self._fingerprint = hmac.digest(key, b"request:" + content, "sha256").hex()
        self._cipher = Fernet(base64.urlsafe_b64encode(hmac.digest(key, b"answer", "sha256")))
        self._attempt = secrets.token_hex(16)
        self._has_met_another = False

    def earlier_answer(self) -> bytes | None:
        """The answer that an earlier try got, or None if this one is free to act.

        A failure is given only to a try that met it while it ran, as the second half of a double click does.
        """
        rows = fetch(self._store, _KEPT, hash=self._key_hash, now=self._after(timedelta()))
        if not rows or ((row := _Row(*rows[0])).has_failed and not self._has_met_another):
            return None
        if row.fingerprint != self._fingerprint:
            raise KeyReusedError("This Idempotency-Key was used for another request. Give each a new key.")
        if row.answer is None:
            self._has_met_another = True
            raise StillRunningError("This was sent before, and is still running. Try again for its result.")
        return zlib.decompress(self._cipher.decrypt(row.answer))

    def claim(self) -> bytes | None:
        """As `earlier_answer`, but with None the key is this try's until it stores its own answer."""
        with self._store.writing(f"The request {self._key_hash}") as connection:
            if (answer := self.earlier_answer()) is not None:
                return answer
            is_expired = answers.c.expires_at <= self._after(timedelta())
            oldest = select(answers.c.key_hash).where(is_expired).order_by(answers.c.expires_at)
            unlocked = oldest.limit(_MOST_DROPPED).with_for_update(skip_locked=True)
            connection.execute(answers.delete().where(answers.c.key_hash == self._key_hash))
            connection.execute(answers.delete().where(answers.c.key_hash.in_(unlocked)))
            row = {"key_hash": self._key_hash, "fingerprint": self._fingerprint, "attempt": self._attempt}
            connection.execute(
                answers.insert().values(**row, expires_at=self._after(LEASE), has_failed=False)
            )
        return None

    def renew_lease(self) -> None:
        self._update(expires_at=self._after(LEASE))

    def store_answer(self, answer: bytes, *, has_failed: bool, keep_for: timedelta) -> None:
        encrypted = self._cipher.encrypt(zlib.compress(answer, level=1)).decode()
        self._update(answer=encrypted, has_failed=has_failed, expires_at=self._after(keep_for))

    def _update(self, **values: object) -> None:
        is_ours = (answers.c.key_hash == self._key_hash) & (answers.c.attempt == self._attempt)
        with self._store.writing() as connection:
            connection.execute(answers.update().where(is_ours, answers.c.answer.is_(None)).values(values))

    def _after(self, span: timedelta) -> int:
        return to_micros(self._runtime.now() + span)
