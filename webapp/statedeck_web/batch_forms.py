"""What the pages that set up a batch share."""

import hashlib
from datetime import UTC, datetime

import msgspec
from flask import request
from flask.typing import ResponseReturnValue

from statedeck import WorkflowError
from statedeck.operations import batches
from statedeck.operations.batches import Plan, Selection
from statedeck.operations.monitor.attention import describe_cause
from statedeck.operations.querying.dates import has_offset, read_moment
from statedeck.operations.reporting.documents import to_json
from statedeck_web.access import caller
from statedeck_web.mount import current_runtime, link
from statedeck_web.rendering import go_to

_FILTER_WORDS = {
    "q": "matching",
    "parent": "children of",
    "olderThan": "in its state for",
    "startedFrom": "started from",
    "startedUntil": "started until",
    "expiresFrom": "expires from",
    "expiresUntil": "expires until",
}


def create_from_form(plan: Plan, selection: Selection) -> ResponseReturnValue:
    """The form's key makes a double click one batch, while a form that was edited since makes another."""
    reason = request.form.get("reason", "")
    posted = to_json([request.form["form_key"], msgspec.to_builtins([plan, selection]), reason])
    key = f"form:{hashlib.sha256(posted.encode(errors='replace')).hexdigest()}"
    batch = batches.create_batch(
        current_runtime(), plan, selection, principal=caller(), reason=reason, key=key
    )
    return go_to(link("batches.detail", batch_id=batch.id))


def filter_words(selection: Selection) -> list[tuple[str, str | datetime]]:
    """Each filter of a search, as a label and a value. A page shows a datetime in the viewer's zone."""
    return [
        (_FILTER_WORDS.get(name, name), _shown(name, str(value)))
        for name, value in (selection.search or {}).items()
    ]


def _shown(name: str, value: str) -> str | datetime:
    if name.endswith(("From", "Until")) and has_offset(value):
        return read_moment(value, UTC, name)
    return _cause_words(value) if name == "cause" else value


def _cause_words(cause: str) -> str:
    try:
        return describe_cause(current_runtime(), cause)
    except WorkflowError:  # The page of an old batch must outlive its group.
        return cause
