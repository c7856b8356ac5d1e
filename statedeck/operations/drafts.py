"""Definitions being written. A draft is text, so it can hold anything, and every change is kept for undo.

A change names the revision that it was made on, and is refused if the draft has moved on since.
"""

import functools
import hashlib
import itertools
import json
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

import msgspec
from msgspec import field
from msgspec.structs import replace
from sqlalchemy import Connection

from statedeck import limits
from statedeck.definition import Finding, Source, read_text
from statedeck.definition.source import TOO_LARGE
from statedeck.design.document import members, value_at
from statedeck.errors import InvalidArgumentError, WorkflowError
from statedeck.examples import STARTER
from statedeck.formats import to_json
from statedeck.operations import shelves
from statedeck.operations.database import sql_store
from statedeck.operations.scenario_renames import follow_rename, has_rename
from statedeck.records import Record
from statedeck.runtime import Runtime
from statedeck.runtime.arguments import check_name
from statedeck.store.rows import to_micros
from statedeck.store.schema import draft_steps, drafts
from statedeck.text import name_fault

_TYPING = "typing"
_TYPING_STEP = timedelta(seconds=10)
# Undo goes back this many steps, or fewer where they would take more than this room.
_MOST_STEPS, _ROOM_FOR_STEPS = 200, 40 * limits.MEGABYTE
_MOST_STEPS_RETRACED = 30


class DraftNotFoundError(WorkflowError):
    http_status = 404


class DraftConflictError(WorkflowError):
    http_status = 409


class Draft(Record, frozen=True):
    """Until its first change, a draft is not stored and has no `updated_at`."""

    id: str
    revision: str
    name: str | None
    base_version: int | None = None
    # The workflow that `base_version` is of, which the draft may no longer be named after.
    base_name: str | None = None
    position: int = 0
    updated_at: datetime | None = None
    updated_by: str | None = None
    # What an import did not carry over.
    report: list[Finding] = field(default_factory=list)
    # These come from the steps, and are left out of the stored record.
    text: str = ""
    undo: str | None = None
    redo: str | None = None

    @property
    def source(self) -> Source:
        return read_draft(self.text)


# One edit reads the same text to apply it, to save it and to draw it.
read_draft = functools.lru_cache(maxsize=4)(read_text)


def new_draft_id() -> str:
    return secrets.token_hex(8)


class Drafts:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._store = sql_store(runtime)

    def all(self) -> list[Draft]:
        """Without their texts, last changed first."""
        return self._records("ORDER BY updated_at DESC")

    def _records(self, condition: str, *values: object) -> list[Draft]:
        rows = self._store.read(f"SELECT record FROM statedeck_drafts {condition}", *values)
        return [msgspec.json.decode(record, type=Draft) for (record,) in rows]

    def find(self, draft_id: str) -> Draft | None:
        found = [] if name_fault(draft_id) else self._records("WHERE id = ?", draft_id)
        return self._with_steps(found[0]) if found else None

    def get(self, draft_id: str) -> Draft:
        if (draft := self.find(draft_id)) is None:
            raise DraftNotFoundError("This draft no longer exists. It may have been published or discarded.")
        return draft

    def _with_steps(self, draft: Draft) -> Draft | None:
        rows = self._store.read(
            "SELECT position, label, CASE WHEN position = ? THEN text END FROM statedeck_draft_steps "
            "WHERE draft_id = ? AND position BETWEEN ? AND ?",
            *(draft.position, draft.id, draft.position - 1, draft.position + 1),
        )
        steps = {position - draft.position: (label, text) for position, label, text in rows}
        if 0 not in steps:  # It was discarded between the two reads.
            return None
        undo, redo = steps[0][0] if -1 in steps else None, steps[1][0] if 1 in steps else None
        return replace(draft, text=json.loads(steps[0][1]), undo=undo, redo=redo)

    def latest_id(self, name: str) -> str | None:
        found = self._records("WHERE name = ? ORDER BY updated_at DESC LIMIT 1", name)
        return found[0].id if found else None

    def of_workflow(self, name: str) -> Draft:
        """Its latest draft, or else an unstored one: of its current version, or blank if it has none."""
        check_name(name, "The workflow name")
        if (latest := self.latest_id(name)) and (draft := self.find(latest)):
            return draft
        # Two tabs must arrive at one id, to be told of each other. A draft may hold it under a new name.
        ids = (hashlib.sha256(f"{n}:{name}".encode()).hexdigest()[:16] for n in itertools.count())
        draft_id = next(each for each in ids if not self._records("WHERE id = ?", each))
        self._runtime.catalog.ensure_initialized()
        version = self._store.current_version(name)
        if version is None:
            document = {"name": name, "initialState": "start", "states": {"start": {}}}
        else:
            document = self._runtime.get_definition(name, version).to_dict()
            document.pop("version", None)  # So that publishing takes the next number.
        return Draft(
            draft_id, f"v{version or 0}", name, version, name if version else None, text=to_json(document)
        )

    def from_example(self, draft_id: str) -> Draft:
        check_name(draft_id, "The draft's id")
        text = STARTER.read_text(encoding="utf-8")
        return Draft(draft_id, "example", _name_in(text), text=text)

    def create(self, text: str, report: Sequence[Finding], actor: str) -> Draft:
        draft = Draft(new_draft_id(), "", _name_in(text), report=list(report), text=text)
        with self._changing(draft) as connection:
            self._add_step(connection, draft.id, 0, "import", text)
            return self._write(connection, draft, actor)

    def save(
        self, draft: Draft, text: str, actor: str, label: str = _TYPING, continues: bool = False
    ) -> Draft:
        """`continues` says that the same editor made the last step, so that quick typing can join it."""
        if text == draft.text:
            return draft
        with self._changing(draft) as connection:
            if draft.updated_at is None:
                self._add_step(connection, draft.id, 0, "start", draft.text)
            position = draft.position + (0 if continues and self._can_join(draft, text) else 1)
            step = draft_steps.c
            since = (step.draft_id == draft.id) & (step.position == position)
            started = connection.scalar(draft_steps.select().with_only_columns(step.created_at).where(since))
            oldest = position - min(_MOST_STEPS, _ROOM_FOR_STEPS // max(len(text), len(draft.text)))
            dropped = (step.position >= position) | (step.position < oldest)
            connection.execute(draft_steps.delete().where(step.draft_id == draft.id, dropped))
            self._add_step(
                connection, draft.id, position, label, text, started if position == draft.position else None
            )
            return self._move(connection, draft, replace(draft, position=position, text=text), actor)

    def keep(self, draft: Draft, actor: str) -> Draft:
        """Stores a draft that has had no change yet."""
        with self._changing(draft) as connection:
            if draft.updated_at is not None:
                return draft
            self._add_step(connection, draft.id, 0, "start", draft.text)
            return self._write(connection, draft, actor)

    def _move(self, connection: Connection, before: Draft, after: Draft, actor: str) -> Draft:
        """Takes a draft to another text, and its scenarios with it."""
        name = _name_in(after.text) or before.name
        leaves_its_workflow = before.name == before.base_name != name
        documents = before.source.data, after.source.data
        if leaves_its_workflow or has_rename(*documents):
            for entry in shelves.seen_by(self._store, before.id, before.name):
                followed = follow_rename(entry.scenario, *documents)
                if leaves_its_workflow or followed != entry.scenario:
                    shelves.put(connection, shelves.of_draft(before.id), [entry._replace(scenario=followed)])
        return self._write(connection, replace(after, name=name), actor)

    def _can_join(self, draft: Draft, text: str) -> bool:
        # The last text that could be drawn is kept as its own step, for the diagram to go on showing.
        if draft.undo != _TYPING or draft.redo or (_is_drawable(draft.text) and not _is_drawable(text)):
            return False
        recent = "SELECT 1 FROM statedeck_draft_steps WHERE draft_id = ? AND position = ? AND created_at > ?"
        return bool(
            self._store.read(recent, draft.id, draft.position, to_micros(self._runtime.now() - _TYPING_STEP))
        )

    def undo(self, draft: Draft, actor: str) -> Draft:
        return self._go_to(draft, draft.position - 1, actor) if draft.undo else draft

    def redo(self, draft: Draft, actor: str) -> Draft:
        return self._go_to(draft, draft.position + 1, actor) if draft.redo else draft

    def _go_to(self, draft: Draft, position: int, actor: str) -> Draft:
        with self._changing(draft) as connection:
            moved = self._with_steps(replace(draft, position=position))
            assert moved is not None
            return self._move(connection, draft, moved, actor)

    def dismiss_report(self, draft: Draft, actor: str) -> Draft:
        with self._changing(draft) as connection:
            return self._write(connection, replace(draft, report=[]), actor) if draft.report else draft

    def discard(self, draft: Draft, *, is_published: bool = False) -> None:
        with self._changing(draft) as connection:
            if is_published:
                scenarios = shelves.seen_by(self._store, draft.id, draft.name)
                shelves.put(connection, shelves.of_workflow(draft.name), scenarios)
            shelves.clear(connection, shelves.of_draft(draft.id))
            connection.execute(draft_steps.delete().where(draft_steps.c.draft_id == draft.id))
            connection.execute(drafts.delete().where(drafts.c.id == draft.id))

    def last_drawable(self, draft: Draft) -> Source | None:
        rows = self._store.read(
            "SELECT text FROM statedeck_draft_steps WHERE draft_id = ? AND position < ? AND is_drawable "
            "ORDER BY position DESC LIMIT 1",
            *(draft.id, draft.position),
        )
        return read_draft(json.loads(rows[0][0])) if rows else None

    def documents_since(self, draft: Draft, position: int) -> list[Any]:
        """The data of the last few texts that could be drawn, on the way from `position` to the draft's."""
        if position == draft.position:
            return []
        rows = self._store.read(
            "SELECT text FROM statedeck_draft_steps WHERE draft_id = ? AND position BETWEEN ? AND ? "
            "AND is_drawable ORDER BY abs(position - ?) LIMIT ?",
            *(draft.id, *sorted((position, draft.position)), draft.position, _MOST_STEPS_RETRACED),
        )
        return [read_draft(json.loads(text)).data for (text,) in reversed(rows)]

    @contextmanager
    def _changing(self, draft: Draft) -> Iterator[Connection]:
        with self._store.writing(f"Draft {draft.id}") as connection:
            if stored := self._records("WHERE id = ?", draft.id):
                check_revision(stored[0], draft.revision)
            elif draft.updated_at is not None:
                self.get(draft.id)
            yield connection

    def _add_step(
        self,
        connection: Connection,
        draft_id: str,
        position: int,
        label: str,
        text: str,
        started: int | None = None,
    ) -> None:
        if len(text.encode(errors="replace")) > limits.DEFINITION_BYTES:
            raise InvalidArgumentError(f"{TOO_LARGE} It was not saved.")
        step = {"draft_id": draft_id, "position": position, "label": label, "is_drawable": _is_drawable(text)}
        created_at = started or to_micros(self._runtime.now())
        connection.execute(draft_steps.insert(), step | {"text": json.dumps(text), "created_at": created_at})

    def _write(self, connection: Connection, draft: Draft, actor: str) -> Draft:
        now = self._runtime.now()
        record = replace(
            draft,
            revision=secrets.token_hex(8),
            updated_at=now,
            updated_by=actor,
            text="",
            undo=None,
            redo=None,
        )
        row = {"id": draft.id, "name": draft.name, "updated_at": to_micros(now)}
        connection.execute(drafts.delete().where(drafts.c.id == draft.id))
        connection.execute(drafts.insert(), row | {"record": msgspec.json.encode(record).decode()})
        return self.get(draft.id)


def check_revision(draft: Draft, revision: str) -> None:
    if revision == draft.revision:
        return
    if draft.updated_by is None:
        raise DraftConflictError("This workflow was published, or its draft discarded, after you opened it.")
    raise DraftConflictError(
        f"{draft.updated_by} changed this draft in another tab, so your change was not saved."
    )


def _name_in(text: str) -> str | None:
    name = value_at(read_draft(text).data, ("name",))
    return None if name_fault(name) else str(name)


def _is_drawable(text: str) -> bool:
    return bool(members(read_draft(text).data, ("states",)))
