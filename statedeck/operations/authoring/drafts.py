"""Definitions being written. A draft is text, so it can hold anything, and every change is kept for undo.

A draft has one owner, who alone changes it. A change names the revision that it was made on, and is refused
if the draft has moved on since; `draft_merging` can then carry it over. A draft that was published or
discarded is kept for a while, so that a page left open on it is told what happened and can go on in a copy.
"""

import itertools
import re
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import msgspec
from msgspec.structs import replace
from sqlalchemy import Connection

from statedeck.definition import Definition, Finding, Source
from statedeck.definition.source import syntax_of
from statedeck.design.document import value_at
from statedeck.examples import STARTER
from statedeck.formats import rewrite_yaml, to_json
from statedeck.operations.authoring import scenario_store
from statedeck.operations.authoring.draft_records import (
    Draft,
    DraftNotFoundError,
    Ending,
    Takeover,
    check_open,
    check_owner,
    check_revision,
)
from statedeck.operations.authoring.draft_steps import Step, Steps, digest_of, is_drawable, read_draft
from statedeck.operations.authoring.scenario_renames import follow_rename, has_rename
from statedeck.operations.querying.database import sql_store
from statedeck.principal import Principal
from statedeck.runtime import Runtime
from statedeck.runtime.arguments import check_name
from statedeck.store.rows import to_micros
from statedeck.store.schema import drafts
from statedeck.text import name_fault

__all__ = ["TYPING", "Draft", "Drafts", "new_draft_id", "opening_text", "read_draft"]

TYPING = "typing"
_TYPING_STEP = timedelta(seconds=10)
_ENDED_ARE_KEPT = timedelta(days=7)


def new_draft_id() -> str:
    return secrets.token_hex(8)


def opening_text(definition: Definition) -> str:
    """A version as a draft of it begins: as it was written, less its number, so that it takes the next."""
    document, written = definition.to_dict(), definition.yaml_text
    document.pop("version", None)
    if written is None:
        return to_json(document)
    return written if read_draft(written).data == document else rewrite_yaml(written, document)


class Drafts:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._store = sql_store(runtime)

    # Finding. Lists come without the texts, last changed first.

    def all(self) -> list[Draft]:
        """Those that are open."""
        return self._records("ended_at IS NULL")

    def named(self, name: str | None) -> list[Draft]:
        return self._records("ended_at IS NULL AND name = ?", name)

    def listed_for(self, person: str) -> list[Draft]:
        """The open ones, the person's own first, and those of theirs that someone else has ended."""
        ended = [
            each
            for each in self._records("ended_at > ?", to_micros(self._runtime.now() - _ENDED_ARE_KEPT))
            if each.taken_from(person)
        ]
        return [*sorted(self.all(), key=lambda each: each.owner != person), *ended]

    def _records(self, condition: str, *values: object) -> list[Draft]:
        query = f"SELECT record FROM statedeck_drafts WHERE {condition} ORDER BY updated_at DESC"
        found = (msgspec.json.decode(record, type=Draft) for (record,) in self._store.read(query, *values))
        # Release 0.1.0 stored no owner.
        return [each if each.owner else replace(each, owner=each.updated_by or "") for each in found]

    def find(self, draft_id: str) -> Draft | None:
        """Open or ended."""
        found = [] if name_fault(draft_id) else self._records("id = ?", draft_id)
        return self._at(found[0], found[0].position) if found else None

    def get(self, draft_id: str, *, may_have_ended: bool = False) -> Draft:
        if (draft := self.find(draft_id)) is None:
            raise DraftNotFoundError("This draft no longer exists. It may have been published or discarded.")
        if not may_have_ended:
            check_open(draft)
        return draft

    def _steps(self, draft: Draft) -> Steps:
        return Steps(self._store, draft.id)

    def _at(self, draft: Draft, position: int) -> Draft | None:
        steps = self._steps(draft)
        near = {step.position - position: step for step in steps.between(position - 1, position + 1)}
        if 0 not in near or (text := steps.text_at(position)) is None:  # It was dropped between the reads.
            return None
        builds_on = near[0].base_version
        if builds_on is None and draft.name == draft.base_name:
            builds_on = draft.base_version
        return replace(
            draft,
            position=position,
            text=text,
            builds_on=builds_on,
            last_step=near[0] if -1 in near else None,
            redo=near[1].label if 1 in near else None,
        )

    def as_of(self, draft: Draft, revision: str) -> Draft | None:
        """The draft with the text that it had at a revision, unless that text is no longer kept."""
        if revision == draft.revision:
            return draft
        if revision == "example":
            return replace(draft, position=0, text=STARTER.read_text(encoding="utf-8"))
        if re.fullmatch(r"v[0-9]{1,9}", revision) and (name := draft.base_name or draft.name):
            number = int(revision[1:])
            if number == 0 or self._store.get_definition(name, number):
                return replace(draft, position=0, text=self._opening(name, number), builds_on=number)
        digest = revision.partition("-")[0]
        step = None if name_fault(digest) else self._steps(draft).with_digest(digest, draft.position)
        return self._at(draft, step.position) if step else None

    def steps_since(self, seen: Draft, draft: Draft) -> list[Step]:
        """Those that were made, or else undone, on the way from `seen` to `draft`."""
        first, last = sorted((seen.position, draft.position))
        return self._steps(draft).between(first + 1, last)

    def last_drawable(self, draft: Draft) -> Source | None:
        text = self._steps(draft).last_drawable(draft.position)
        return read_draft(text) if text else None

    def as_yaml(self, draft: Draft) -> str | None:
        """With the comments that it had before a switch to JSON. None for JSON that never had any."""
        if syntax_of(draft.text) == "yaml":
            return draft.text
        position = None if draft.source.errors else self._steps(draft).last_yaml(draft.position)
        earlier = None if position is None else self._steps(draft).text_at(position)
        return rewrite_yaml(earlier, draft.source.data) if earlier and "#" in earlier else None

    def documents_since(self, draft: Draft, position: int) -> list[Any]:
        """The data of the last few texts that could be drawn, on the way from `position` to the draft's."""
        if position == draft.position:
            return []
        texts = self._steps(draft).drawable_between(position, draft.position)
        return [read_draft(text).data for text in texts]

    # Starting

    def of_workflow(self, name: str, owner: str) -> Draft:
        """The owner's latest draft of it, or else an unstored one: of its current version, or blank."""
        check_name(name, "The workflow name")
        own = next((each for each in self.named(name) if each.owner == owner), None)
        if own and (draft := self.find(own.id)):
            return draft
        # Two tabs must arrive at one id, to be told of each other. An earlier draft may still hold it.
        ids = (digest_of(repr((n, owner, name))) for n in itertools.count())
        draft_id = next(each for each in ids if not self._records("id = ?", each))
        version = self._current_version(name)
        draft = Draft(draft_id, f"v{version}", name, owner=owner, text=self._opening(name, version))
        return _based_on(draft, version)

    def from_example(self, draft_id: str, owner: str) -> Draft:
        check_name(draft_id, "The draft's id")
        text = STARTER.read_text(encoding="utf-8")
        name = _name_in(text)
        return Draft(draft_id, "example", name, owner=owner, text=text, builds_on=self._current_version(name))

    def create(self, text: str, report: Sequence[Finding], principal: Principal) -> Draft:
        principal.require("author")
        draft = Draft(
            new_draft_id(), "", _name_in(text), report=list(report), owner=principal.name, text=text
        )
        return self.keep(_based_on(draft, self._current_version(draft.name)), principal, "import")

    def copy(self, original: Draft, principal: Principal) -> Draft:
        """A new draft of the principal's, with the original's text, comments and scenarios."""
        principal.require("author")
        name = _name_in(original.text) or original.name
        draft = Draft(
            new_draft_id(), "", name, original.base_version, original.base_name, owner=principal.name
        )
        draft = replace(draft, builds_on=original.builds_on, text=self.as_yaml(original) or original.text)
        ending, stored = original.ending, self.find(original.id)
        if ending and ending.version and stored and stored.text == original.text:
            draft = _based_on(draft, ending.version)
        with self._changing(draft, principal.name) as connection:
            draft = self.save(self.keep(draft, principal, "copy"), original.text, principal, "switch to JSON")
            scenarios = scenario_store.seen_by(self._store, original.id, original.name)
            # A copy of one that it sees anyway would hide what others do to that one later.
            shared = scenario_store.on(self._store, scenario_store.of_workflow(draft.name))
            own = [each for each in scenarios if each not in shared]
            scenario_store.put(connection, scenario_store.of_draft(draft.id), own)
            return draft

    def keep(self, draft: Draft, principal: Principal, label: str = "start") -> Draft:
        """Stores a draft that has had no change yet."""
        principal.require("author")
        return self._keep(draft, principal.name, label)

    def _keep(self, draft: Draft, actor: str, label: str) -> Draft:
        with self._changing(draft, actor) as connection:
            if draft.updated_at is not None:
                return draft
            self._put_first_step(connection, draft, actor, label)
            return self._write(connection, draft, actor)

    def _put_first_step(self, connection: Connection, draft: Draft, actor: str, label: str) -> None:
        step = Step(0, label, actor, to_micros(self._runtime.now()), draft.builds_on)
        self._steps(draft).put(connection, step, draft.text)

    def _current_version(self, name: str | None) -> int:
        self._runtime.catalog.ensure_initialized()
        return (self._store.current_version(name) or 0) if name else 0

    def _opening(self, name: str, version: int) -> str:
        if version:
            return opening_text(self._runtime.get_definition(name, version))
        return to_json({"name": name, "initialState": "start", "states": {"start": {}}})

    # Changing

    def save(
        self,
        draft: Draft,
        text: str,
        principal: Principal,
        label: str = TYPING,
        continues: bool = False,
        merged_version: int | None = None,
    ) -> Draft:
        """`continues` says that the same editor made the last step, so that quick typing can join it.

        `merged_version` is a newer version that the text now builds on. Undo takes that back with the text.
        """
        principal.require("author")
        if text == draft.text and merged_version is None:
            return draft
        after = replace(draft, text=text, name=_name_in(text) or draft.name)
        if merged_version is not None:
            after = _based_on(after, merged_version)
        elif after.name != draft.name:
            is_back = after.name == draft.base_name
            after = replace(
                after, builds_on=draft.base_version if is_back else self._current_version(after.name)
            )
        step = Step(
            draft.position + 1, label, principal.name, to_micros(self._runtime.now()), after.builds_on
        )
        if continues and (joined := self._step_to_join(draft, text, principal.name)):
            step = joined._replace(base_version=after.builds_on)
        with self._changing(draft, principal.name) as connection:
            if draft.updated_at is None:
                self._put_first_step(connection, draft, principal.name, "start")
            self._steps(draft).put(connection, step, text)
            self._steps(draft).prune(connection, step.position, max(len(text), len(draft.text)))
            return self._move(connection, draft, replace(after, position=step.position), principal.name)

    def _step_to_join(self, draft: Draft, text: str, actor: str) -> Step | None:
        last = draft.last_step
        if last is None or (last.label, last.author) != (TYPING, actor) or draft.redo:
            return None
        # The last text that could be drawn is kept as its own step, for the diagram to go on showing.
        if is_drawable(draft.text) and not is_drawable(text):
            return None
        return last if last.created_at > to_micros(self._runtime.now() - _TYPING_STEP) else None

    def undo(self, draft: Draft, principal: Principal) -> Draft:
        principal.require("author")
        return self._go_to(draft, draft.position - 1, principal.name) if draft.undo else draft

    def redo(self, draft: Draft, principal: Principal) -> Draft:
        principal.require("author")
        return self._go_to(draft, draft.position + 1, principal.name) if draft.redo else draft

    def _go_to(self, draft: Draft, position: int, actor: str) -> Draft:
        with self._changing(draft, actor) as connection:
            moved = self._at(draft, position)
            assert moved is not None
            return self._move(connection, draft, moved, actor)

    def _move(self, connection: Connection, before: Draft, after: Draft, actor: str) -> Draft:
        """Takes a draft to another text, and its scenarios with it."""
        name = _name_in(after.text) or before.name
        leaves_its_workflow = before.name == before.base_name != name
        documents = before.source.data, after.source.data
        if leaves_its_workflow or has_rename(*documents):
            for entry in scenario_store.seen_by(self._store, before.id, before.name):
                followed = follow_rename(entry.scenario, *documents)
                if leaves_its_workflow or followed != entry.scenario:
                    scenario_store.put(
                        connection, scenario_store.of_draft(before.id), [entry._replace(scenario=followed)]
                    )
        return self._write(connection, replace(after, name=name), actor)

    def dismiss_report(self, draft: Draft, principal: Principal) -> Draft:
        principal.require("author")
        with self._changing(draft, principal.name) as connection:
            return (
                self._write(connection, replace(draft, report=[]), principal.name) if draft.report else draft
            )

    def take_over(self, draft: Draft, principal: Principal) -> Draft:
        principal.require("author")
        check_open(draft)
        if draft.owner == principal.name:
            return draft
        takeovers = [each for each in draft.takeovers if each.former_owner != principal.name]
        takeovers.append(Takeover(draft.owner, principal.name, self._runtime.now()))
        with self._changing(draft, draft.owner) as connection:
            return self._write(
                connection, replace(draft, owner=principal.name, takeovers=takeovers), principal.name
            )

    # Ending

    def discard(self, draft: Draft, principal: Principal) -> None:
        principal.require("author")
        self._end(draft, Ending("discarded", principal.name, self._runtime.now()))

    def mark_published(self, draft: Draft, version: int, principal: Principal) -> None:
        """Its scenarios become the workflow's."""
        principal.require("author")
        with self._changing(draft, principal.name) as connection:
            scenarios = scenario_store.seen_by(self._store, draft.id, draft.name)
            scenario_store.put(connection, scenario_store.of_workflow(draft.name), scenarios)
            scenario_store.clear(connection, scenario_store.of_draft(draft.id))
            self._end(draft, Ending("published", principal.name, self._runtime.now(), version))

    def _end(self, draft: Draft, ending: Ending) -> None:
        with self._changing(draft, ending.by) as connection:
            self._write(connection, replace(self._keep(draft, ending.by, "start"), ending=ending), ending.by)
            for old in self._records("ended_at <= ?", to_micros(ending.at - _ENDED_ARE_KEPT)):
                scenario_store.clear(connection, scenario_store.of_draft(old.id))
                self._steps(old).clear(connection)
                connection.execute(drafts.delete().where(drafts.c.id == old.id))

    @contextmanager
    def _changing(self, draft: Draft, actor: str) -> Iterator[Connection]:
        with self._store.writing(f"Draft {draft.id}") as connection:
            if stored := self._records("id = ?", draft.id):
                check_owner(stored[0], actor)
                check_revision(stored[0], draft.revision)
            elif draft.updated_at is not None:
                self.get(draft.id)
            yield connection

    def _write(self, connection: Connection, draft: Draft, actor: str) -> Draft:
        if draft.name == draft.base_name and draft.builds_on is not None:
            draft = replace(draft, base_version=draft.builds_on or None)
        now = self._runtime.now()
        record = replace(
            draft,
            # Its first part finds the text again, and its second makes it new even when the text is not.
            revision=f"{digest_of(draft.text)}-{secrets.token_hex(4)}",
            updated_at=now,
            updated_by=actor,
            text="",
            builds_on=None,
            last_step=None,
            redo=None,
        )
        row = {"id": draft.id, "name": draft.name, "updated_at": to_micros(now)}
        row["ended_at"] = to_micros(now) if draft.ending else None
        connection.execute(drafts.delete().where(drafts.c.id == draft.id))
        connection.execute(drafts.insert(), row | {"record": msgspec.json.encode(record).decode()})
        return self.get(draft.id, may_have_ended=True)


def _based_on(draft: Draft, version: int) -> Draft:
    """The draft, building on that version of the workflow that it is named for."""
    return replace(
        draft, builds_on=version, base_version=version or None, base_name=draft.name if version else None
    )


def _name_in(text: str) -> str | None:
    name = value_at(read_draft(text).data, ("name",))
    return None if name_fault(name) else str(name)
