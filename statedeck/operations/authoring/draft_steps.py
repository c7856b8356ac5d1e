"""The texts that a draft has had: for undo, and to tell what a page that has fallen behind was showing."""

import functools
import hashlib
import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, bindparam, func, select

from statedeck import limits
from statedeck.definition import read_text
from statedeck.definition.source import TOO_LARGE, syntax_of
from statedeck.design.document import members
from statedeck.errors import InvalidArgumentError
from statedeck.operations.querying.selecting import fetch
from statedeck.store.schema import draft_steps
from statedeck.store.sql import SqlStore

# Undo goes back this many steps, or fewer where they would take more than this room.
_MOST_STEPS, _ROOM_FOR_STEPS = 200, 40 * limits.MEGABYTE
_MOST_STEPS_RETRACED = 30

# One edit reads the same text to apply it, to save it and to draw it.
read_draft = functools.lru_cache(maxsize=4)(read_text)


class Step(NamedTuple):
    """`author` and `base_version` are None in a step that release 0.1.0 stored."""

    position: int
    label: str
    author: str | None
    created_at: int
    # The version that the text builds on, of the workflow that it is named for; 0 if there was none.
    base_version: int | None


_STEP = draft_steps.c
_OF_DRAFT = select().where(_STEP.draft_id == bindparam("draft"))
_STEPS, _TEXTS = _OF_DRAFT.add_columns(*_STEP[Step._fields]), _OF_DRAFT.add_columns(_STEP.text)
_IS_BETWEEN = _STEP.position.between(bindparam("first"), bindparam("last"))
_DISTANCE = func.abs(_STEP.position - bindparam("near"))
_STEPS_BETWEEN = _STEPS.where(_IS_BETWEEN).order_by(_STEP.position)
_WITH_DIGEST = _STEPS.where(_STEP.digest == bindparam("digest")).order_by(_DISTANCE).limit(1)
_TEXT_AT = _TEXTS.where(_STEP.position == bindparam("position"))
_NEAREST_DRAWABLE = (
    _TEXTS.where(_IS_BETWEEN, _STEP.is_drawable).order_by(_DISTANCE).limit(_MOST_STEPS_RETRACED)
)
_LATEST = (
    _OF_DRAFT.where(_STEP.position < bindparam("before"), _STEP.is_drawable)
    .order_by(_STEP.position.desc())
    .limit(1)
)
_LAST_DRAWABLE = _LATEST.add_columns(_STEP.text)
_LAST_YAML = _LATEST.add_columns(_STEP.position).where(_STEP.is_yaml)


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:16]


def is_drawable(text: str) -> bool:
    return bool(members(read_draft(text).data, ("states",)))


class Steps:
    def __init__(self, store: SqlStore, draft_id: str) -> None:
        self._store = store
        self._draft_id = draft_id

    def _read(self, query: "Select[*tuple[Any, ...]]", **values: object) -> Sequence[Sequence[Any]]:
        return fetch(self._store, query, draft=self._draft_id, **values)

    def between(self, first: int, last: int) -> list[Step]:
        return [Step(*row) for row in self._read(_STEPS_BETWEEN, first=first, last=last)]

    def text_at(self, position: int) -> str | None:
        return next((json.loads(text) for (text,) in self._read(_TEXT_AT, position=position)), None)

    def with_digest(self, digest: str, near: int) -> Step | None:
        return next((Step(*row) for row in self._read(_WITH_DIGEST, digest=digest, near=near)), None)

    def last_drawable(self, before: int) -> str | None:
        return next((json.loads(text) for (text,) in self._read(_LAST_DRAWABLE, before=before)), None)

    def last_yaml(self, before: int) -> int | None:
        """The position of the last YAML that could be drawn."""
        return next((position for (position,) in self._read(_LAST_YAML, before=before)), None)

    def drawable_between(self, start: int, end: int) -> list[str]:
        """The last few texts that could be drawn, on the way from `start` to `end`."""
        rows = self._read(_NEAREST_DRAWABLE, first=min(start, end), last=max(start, end), near=end)
        return [json.loads(text) for (text,) in reversed(rows)]

    def put(self, connection: Connection, step: Step, text: str) -> None:
        """In place of the steps from its position on."""
        if len(text.encode(errors="replace")) > limits.DEFINITION_BYTES:
            raise InvalidArgumentError(f"{TOO_LARGE} It was not saved.")
        self._delete(connection, draft_steps.c.position >= step.position)
        about_text = {
            "text": json.dumps(text),
            "digest": digest_of(text),
            "is_drawable": is_drawable(text),
            "is_yaml": syntax_of(text) == "yaml",
        }
        connection.execute(draft_steps.insert(), {"draft_id": self._draft_id, **step._asdict(), **about_text})

    def prune(self, connection: Connection, position: int, text_length: int) -> None:
        """Spares the last YAML, which has the comments of a draft that is now in JSON."""
        oldest = position - min(_MOST_STEPS, _ROOM_FOR_STEPS // max(text_length, 1))
        if oldest > 0:
            column = draft_steps.c.position
            self._delete(connection, column < oldest, column != self.last_yaml(position + 1))

    def clear(self, connection: Connection) -> None:
        self._delete(connection)

    def _delete(self, connection: Connection, *conditions: Any) -> None:
        connection.execute(draft_steps.delete().where(draft_steps.c.draft_id == self._draft_id, *conditions))
