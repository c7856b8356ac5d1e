"""One instance: where it is, what it accepts, what it holds and how it got there."""

import hashlib
import secrets
from typing import Annotated, Any

from flask import Blueprint, Response, request
from flask.typing import ResponseReturnValue
from msgspec import Meta, Struct

from statedeck import InvalidArgumentError, StaleInstanceError, WorkflowInstanceNotFoundError, limits
from statedeck.diagram import Marks
from statedeck.operations.documents import to_document, to_json
from statedeck.operations.timeline import last_change, timeline_of
from statedeck.records import Instance, TriggerResult, due_at
from statedeck.text import quote
from statedeck_web.access import actor, requires
from statedeck_web.diagrams import pane_of
from statedeck_web.errors import form_refusal
from statedeck_web.input_form import FIELD_PREFIX, input_fields, subject_from
from statedeck_web.mount import current_runtime
from statedeck_web.parsing import read_query
from statedeck_web.rendering import Notice, download, go_to, is_htmx, render_page, this_page

pages = Blueprint("instance", __name__, url_prefix="/instances/<uuid>")


class _Position(Struct):
    offset: Annotated[int, Meta(ge=0, le=limits.INTEGER)] = 0


def _instance(uuid: str) -> Instance:
    if (instance := current_runtime().get_instance(uuid)) is None:
        raise WorkflowInstanceNotFoundError(uuid)
    return instance


@pages.get("")
@requires("viewer")
def detail(uuid: str, **answer: Any) -> str:
    runtime, instance = current_runtime(), _instance(uuid)
    name = instance.workflow_name
    rules = runtime.catalog.rules_for(
        name, instance.definition_version, runtime.store.current_version(name) or 0
    )
    # Under the policy "latest", the current version may have dropped the instance's state.
    is_stranded = instance.current_state not in rules.states
    definition = runtime.get_definition(name, instance.definition_version) if is_stranded else rules
    timeline = timeline_of(runtime, instance, read_query(_Position, known_only=True).offset)
    marks = Marks(
        states=dict.fromkeys(timeline.visited, "visited") | {instance.current_state: "current"},
        arrows=dict.fromkeys(timeline.moves, "taken"),
    )
    return render_page(
        "instance.html",
        instance=instance,
        data=to_document(runtime, instance),
        definition=definition,
        state=definition.states[instance.current_state],
        is_stranded=is_stranded,
        due_at=due_at(instance),
        timeline=timeline,
        pane=pane_of(definition, marks, instance.current_state),
        input_fields=input_fields,
        form_key=secrets.token_urlsafe(16),
        **answer,
    )


@pages.post("")
@requires("operator")
def send(uuid: str) -> ResponseReturnValue:
    """The form's key makes a double click one event, and its version makes a stale tab's none."""
    runtime, form = current_runtime(), request.form
    event, reason = form["event"], form.get("reason", "").strip()
    typed = [
        text for name, text in form.items() if name in ("subject", "reason") or name.startswith(FIELD_PREFIX)
    ]
    digest = hashlib.sha256(to_json([form["form_key"], event, typed]).encode()).hexdigest()
    try:
        if (version := form.get("version", type=int)) is None:
            raise InvalidArgumentError("The form does not say which version of the instance it shows.")
        result = runtime.trigger_event(
            uuid,
            event,
            subject_from(form),
            idempotency_key=f"form:{digest}",
            expected_version=version,
            actor=actor(),
            reason=reason or None,
        )
    except Exception as error:
        message, status = form_refusal(error)
        if isinstance(error, StaleInstanceError):
            message = (
                f"The instance changed after this form was opened. {last_change(runtime, _instance(uuid))}"
            )
        title = f"{quote(event)} {'crashed' if status >= 500 else 'was refused'}, and nothing changed."
        return detail(
            uuid, notice=Notice("danger", title, message), refused=form, unsent=list(filter(None, typed))
        ), status
    notice = _describe(event, result)
    return detail(uuid, notice=notice) if is_htmx() else go_to(this_page(), notice)


def _describe(event: str, result: TriggerResult) -> Notice:
    name, state = quote(event), quote(result.to_state)
    if result.outcome == "guard-rejected":
        return Notice(
            "warning",
            f"{name} was rejected by the guard {quote(result.rejected_by)}.",
            f"It stayed in {state}.",
        )
    if result.outcome == "success":
        verb = "stayed in" if result.to_state == result.from_state else "moved to"
        return Notice("success", f"{name} succeeded.", f"The instance {verb} {state}.")
    failed = [each for each in to_document(current_runtime(), result)["commandResults"] if not each["ok"]]
    cause = ": ".join(filter(None, map(failed[-1].get, ("code", "message"))))
    return Notice("warning", f"{name} failed and took its error route, to {state}.", cause)


@pages.get("/download")
@requires("viewer")
def download_data(uuid: str) -> Response:
    instance = _instance(uuid)
    content = to_json(to_document(current_runtime(), instance), indent=2).encode()
    return download(content, instance.key or instance.uuid, "json", "application/json")
