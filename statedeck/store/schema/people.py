"""Accounts, sessions, tokens, drafts and saved scenarios."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Table, Text

from statedeck.store.schema.core import Name, metadata

users = Table(
    "statedeck_users",
    metadata,
    Column("folded_name", Name, primary_key=True),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("password_hash", Text, nullable=False),
    Column("created_at", BigInteger, nullable=False),
)

tokens = Table(
    "statedeck_tokens",
    metadata,
    Column("name", Name, primary_key=True),
    Column("token_hash", Name, nullable=False),
    Column("role", Text, nullable=False),
    Column("created_at", BigInteger, nullable=False),
    Column("owner", Name),
    Column("created_by", Text),
    Index("statedeck_tokens_by_hash", "token_hash", unique=True),
)

sessions = Table(
    "statedeck_sessions",
    metadata,
    Column("secret_hash", Name, primary_key=True),
    Column("folded_name", Name, nullable=False),
    Column("created_at", BigInteger, nullable=False),
)

# Recent wrong passwords. An empty `name_hash` counts all names, and an empty `source` all sources.
guesses = Table(
    "statedeck_guesses",
    metadata,
    Column("name_hash", Name, primary_key=True),
    Column("source", Name, primary_key=True),
    Column("failures", BigInteger, nullable=False),
    Column("last_at", BigInteger, nullable=False),
    Index("statedeck_guesses_by_time", "last_at"),
)

settings = Table(
    "statedeck_settings",
    metadata,
    Column("name", Name, primary_key=True),
    Column("value", Text, nullable=False),
)

drafts = Table(
    "statedeck_drafts",
    metadata,
    Column("id", Name, primary_key=True),
    Column("name", Name),
    Column("updated_at", BigInteger, nullable=False),
    Column("record", Text, nullable=False),
    # When it was published or discarded.
    Column("ended_at", BigInteger),
)

# Each text that a draft has had, for undo. `text` is a JSON string, since what was typed may hold NUL.
draft_steps = Table(
    "statedeck_draft_steps",
    metadata,
    Column("draft_id", Name, primary_key=True),
    Column("position", BigInteger, primary_key=True),
    Column("label", Text, nullable=False),
    Column("is_drawable", Boolean, nullable=False),
    Column("created_at", BigInteger, nullable=False),
    Column("text", Text, nullable=False),
    Column("is_yaml", Boolean),
    # These are null in a step that release 0.1.0 stored.
    Column("author", Text),
    Column("base_version", BigInteger),
    Column("digest", Name),
)

# `shelf` names the workflow or the draft that a saved scenario belongs to.
scenarios = Table(
    "statedeck_scenarios",
    metadata,
    Column("shelf", Name, primary_key=True),
    Column("name", Name, primary_key=True),
    Column("saved_at", BigInteger, nullable=False),
    Column("scenario", Text, nullable=False),
)
