"""Answers to requests that may be repeated."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Table, Text

from statedeck.store.schema.core import Name, metadata

# `answer` is null while the request runs, and `expires_at` is then the end of its lease.
answers = Table(
    "statedeck_answers",
    metadata,
    Column("key_hash", Name, primary_key=True),
    Column("fingerprint", Text, nullable=False),
    Column("attempt", Text, nullable=False),
    Column("expires_at", BigInteger, nullable=False),
    Column("has_failed", Boolean, nullable=False),
    Column("answer", Text),
    Index("statedeck_answers_by_expiry", "expires_at"),
)
