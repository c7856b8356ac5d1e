"""Batches: the list, setting one up, and the page that runs it and records who did what."""

from typing import Annotated, Any, Literal, get_args

import msgspec
from flask import Blueprint, request
from flask.typing import ResponseReturnValue
from msgspec import Meta, Struct

from statedeck import InvalidArgumentError, WorkflowError, limits
from statedeck.data import JsonObject
from statedeck.operations import batches
from statedeck.operations.batches import (
    CancelParked,
    Control,
    Delete,
    Order,
    Plan,
    Postpone,
    Rearm,
    RetryParked,
    Selection,
    Send,
)
from statedeck.operations.batches.controls import can_retry
from statedeck.operations.batches.model import (
    ENDED,
    FASTEST_RATE,
    MOST_TRIED,
    WATCHED_ATTEMPTS,
    Forecast,
    Result,
    action_of,
    role_for,
)
from statedeck.operations.batches.reports import batch_document
from statedeck.operations.batches.selection import events_offered, read_chunk, timeouts_offered
from statedeck.operations.batches.staleness import staleness_of
from statedeck.operations.search import Search, count_matching
from statedeck.text import quote
from statedeck_web.access import caller, requires
from statedeck_web.batch_forms import create_from_form, filter_words
from statedeck_web.errors import form_refusal
from statedeck_web.input_form import input_fields, subject_from
from statedeck_web.instance_forms import span_from_form
from statedeck_web.mount import current_runtime, link
from statedeck_web.parsing import read_query
from statedeck_web.rendering import Notice, go_to, is_htmx, render_page, this_page

pages = Blueprint("batches", __name__, url_prefix="/batches")

_MOST_COUNTED = 5_000
_PLAIN_PLANS: dict[str, Plan] = {action_of(plan): plan for plan in (Delete(), RetryParked(), CancelParked())}


class _Draft(Search, frozen=True):
    action: Literal["send", "postpone", "rearm", "migrate", "delete", "retry", "cancel"] = "send"
    event: str | None = None
    failures_of: int | None = None


class _Place(Struct):
    cursor: Annotated[int, Meta(ge=0, le=limits.INTEGER)] = 0
    result: Result | None = None
    forecast: Forecast | None = None


@pages.get("")
@requires("viewer")
def index() -> str:
    page = batches.list_batches(current_runtime(), read_query(_Place, known_only=True).cursor)
    return render_page("batches/index.html", page=page, action_of=action_of)


def _read_draft() -> tuple[_Draft, Selection]:
    """An unknown parameter is refused: a mistyped filter would select more than was meant."""
    draft, uuids = read_query(_Draft, apart=["uuid"]), request.args.getlist("uuid")
    if draft.failures_of is not None:
        return draft, Selection(failures_of=batches.get_batch(current_runtime(), draft.failures_of).id)
    return draft, batches.chosen(current_runtime(), uuids) if uuids else batches.matching(draft)


@pages.get("/new")
@requires("operator")
def new(**answer: Any) -> str:
    runtime, (draft, selection) = current_runtime(), _read_draft()
    first = read_chunk(runtime, selection, None)
    events = events_offered(runtime, selection, first)
    only = next(iter(events)) if len(events) == 1 else None
    versions = {(each.workflow_name, each.definition_version) for each, _ in first.members}
    return render_page(
        "batches/new.html",
        action=draft.action,
        selection=selection,
        selection_query=_as_query(selection),
        filters=filter_words(selection),
        size=_size_of(draft) if first.next_cursor else len(first.members),
        most_counted=_MOST_COUNTED,
        versions=sorted(versions),
        events=events,
        timeouts=timeouts_offered(runtime, selection, first),
        event=events.get(draft.event or only or ""),
        unknown_event=draft.event if draft.event not in events else None,
        input_fields=input_fields,
        **answer,
    )


def _as_query(selection: Selection) -> JsonObject | None:
    if selection.failures_of is not None:
        return {"failuresOf": selection.failures_of}
    return selection.search if selection.uuids is None else {"uuid": selection.uuids}


def _size_of(draft: _Draft) -> int:
    if draft.failures_of is not None:
        return batches.get_batch(current_runtime(), draft.failures_of).failures
    return count_matching(current_runtime(), draft, _MOST_COUNTED)


@pages.post("/new")
@requires("operator")
def create() -> ResponseReturnValue:
    draft, selection = _read_draft()
    try:
        return create_from_form(_plan_of(draft), selection)
    except WorkflowError as error:
        message, status = form_refusal(error)
        return new(notice=Notice("danger", "No batch was made.", message), refused=request.form), status


def _plan_of(draft: _Draft) -> Plan:
    if draft.action == "migrate":
        raise InvalidArgumentError("A migration is planned on its workflow's page.")
    if draft.action == "send":
        form = request.form
        return Send(
            draft.event or "",
            subject_from(form),
            bool(form.get("queue")),
            bool(form.get("override")) or msgspec.UNSET,
            form.get("in_state") or msgspec.UNSET,
        )
    if draft.action in ("postpone", "rearm"):
        state, event = _chosen_timeout()
        if draft.action == "rearm":
            return Rearm(event=event, state=state)
        return Postpone(span_from_form().total_seconds(), event=event, state=state)
    return _PLAIN_PLANS[draft.action]


def _chosen_timeout() -> tuple[str | None, str | None]:
    """Its state and its event, which one option's value holds as JSON."""
    try:
        return msgspec.json.decode(
            request.form.get("timeout") or "[null, null]", type=tuple[str | None, str | None]
        )
    except msgspec.MsgspecError:
        raise InvalidArgumentError("Choose a timeout from the list.") from None


@pages.get("/<batch_id>")
@requires("viewer")
def detail(batch_id: str, **answer: Any) -> str:
    runtime, place = current_runtime(), read_query(_Place, known_only=True)
    batch = batches.get_batch(runtime, batch_id)
    items, next_cursor = batches.page_of_items(runtime, batch.id, **msgspec.structs.asdict(place))
    return render_page(
        "batches/detail.html",
        batch=batch,
        action=action_of(batch.plan),
        role=role_for(batch.plan),
        subject=batch_document(runtime, batch)["plan"].get("subject"),
        filters=filter_words(batch.selection),
        staleness=staleness_of(runtime, batch),
        can_retry=batch.status in ENDED and batch.failures and can_retry(runtime, batch),
        place=place,
        items=items,
        next_cursor=next_cursor,
        watched=WATCHED_ATTEMPTS,
        **answer,
    )


@pages.post("/<batch_id>")
@requires("operator")
def control(batch_id: str) -> ResponseReturnValue:
    """The form's revision makes a double click one action, and a stale tab's none."""
    runtime, wanted = current_runtime(), request.form["control"]
    batch = batches.get_batch(runtime, batch_id)
    try:
        if wanted == "retry":
            retry = batches.retry_failures(
                runtime, batch.id, principal=caller(), reason=request.form.get("reason")
            )
            return go_to(link("batches.detail", batch_id=retry.id))
        if (control := next((each for each in get_args(Control) if each == wanted), None)) is None:
            raise InvalidArgumentError(f"A batch has no control {quote(wanted)}.")
        is_start = control not in ("pause", "cancel")
        if is_start and isinstance(batch.plan, Delete) and "confirm" not in request.form:
            raise InvalidArgumentError("Tick the box to confirm that these instances are deleted for good.")
        order = _order_to_start(control) if is_start else Order(reason=request.form.get("reason"))
        batches.control_batch(runtime, batch.id, control, order, principal=caller())
    except WorkflowError as error:
        message, status = form_refusal(error)
        return detail(
            batch_id, notice=Notice("danger", "Nothing was done.", message), refused=request.form
        ), status
    return detail(batch_id) if is_htmx() else go_to(this_page())


def _order_to_start(control: Control) -> Order:
    count = _number("count", "The number to try", MOST_TRIED) if control == "try" else 1
    if count is None or (revision := request.form.get("revision", type=int)) is None or revision < 0:
        raise InvalidArgumentError("Say how many to try." if count is None else "The form has no revision.")
    return Order(
        count,
        _number("rate", "The rate limit", FASTEST_RATE),
        _number("stop_after", "The failures to stop after", WATCHED_ATTEMPTS),
        request.form.get("reason"),
        revision,
    )


def _number(name: str, what: str, most: int) -> int | None:
    if not request.form.get(name, "").strip():
        return None
    if not 1 <= (number := request.form.get(name, 0, type=int)) <= most:
        raise InvalidArgumentError(f"{what} must be a whole number from 1 to {most:,}.")
    return number
