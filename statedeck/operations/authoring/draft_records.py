"""What a draft is, and why a change to one may be refused."""

from datetime import datetime
from typing import Literal

from msgspec import field

from statedeck.definition import Finding, Source
from statedeck.errors import WorkflowError
from statedeck.operations.authoring.draft_steps import Step, read_draft
from statedeck.records import Record


class DraftNotFoundError(WorkflowError):
    http_status = 404


class DraftEndedError(DraftNotFoundError):
    """It was published or discarded, and can still be copied."""


class DraftConflictError(WorkflowError):
    http_status = 409


class DraftOwnedError(DraftConflictError):
    """It is someone else's."""


class Takeover(Record, frozen=True):
    former_owner: str
    by: str
    at: datetime


class Ending(Record, frozen=True):
    how: Literal["published", "discarded"]
    by: str
    at: datetime
    version: int | None = None

    def __str__(self) -> str:
        return f"{self.by} {self.how} this draft" + (f" as v{self.version}" if self.version else "")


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
    owner: str = ""
    # The last time that each former owner lost it.
    takeovers: list[Takeover] = field(default_factory=list)
    ending: Ending | None = None
    # These come from the steps, and are left out of the stored record.
    text: str = ""
    # The version that the text builds on, of the workflow that it is named for: 0 for none, None if unknown.
    builds_on: int | None = None
    # The step that made the text, unless that is the first.
    last_step: Step | None = None
    redo: str | None = None

    @property
    def source(self) -> Source:
        return read_draft(self.text)

    @property
    def undo(self) -> str | None:
        return self.last_step.label if self.last_step else None

    def taken_from(self, person: str) -> Takeover | None:
        return next((each for each in self.takeovers if each.former_owner == person), None)


def check_open(draft: Draft) -> None:
    if draft.ending:
        raise DraftEndedError(f"{draft.ending}, so it can no longer be changed.")


def check_owner(draft: Draft, actor: str) -> None:
    check_open(draft)
    if draft.owner != actor:
        taken = draft.taken_from(actor)
        reason = f"{taken.by} took this draft over" if taken else f"This draft belongs to {draft.owner}"
        raise DraftOwnedError(f"{reason}, so your change was not saved.")


def check_revision(draft: Draft, revision: str) -> None:
    if revision == draft.revision:
        return
    if draft.updated_by is None:
        raise DraftConflictError("Another version of this workflow was published after you opened it.")
    raise DraftConflictError(
        f"{draft.updated_by} changed this draft after you last saw it, so your change was not saved."
    )
