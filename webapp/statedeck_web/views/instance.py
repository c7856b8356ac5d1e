"""One instance: where it is, what it accepts, what it holds and how it got there."""

from typing import Annotated, Any

from flask import Blueprint, Response, request
from flask.typing import ResponseReturnValue
from msgspec import Meta, Struct

from statedeck import limits
from statedeck.diagram import Marks
from statedeck.operations.instances.children import (
    child_progress,
    first_children,
    internals_of_one,
    parent_of,
)
from statedeck.operations.instances.context_view import step_document, view_of_now, view_of_step
from statedeck.operations.instances.executions import journal_of, list_executions
from statedeck.operations.instances.guards import offers_of
from statedeck.operations.instances.operator_actions import existing
from statedeck.operations.instances.timeline import LARGE_VALUE, MOST_CHANGES, timeline_of
from statedeck.operations.monitor.attention import FINAL_ERRORS, cause_of
from statedeck.operations.monitor.running import running_for
from statedeck.operations.reporting.documents import history_documents, to_document, to_json
from statedeck.operations.reporting.rules import Rules
from statedeck.records import Instance
from statedeck_web.access import requires
from statedeck_web.diagrams import pane_of
from statedeck_web.input_form import input_fields
from statedeck_web.instance_forms import carry_out
from statedeck_web.mount import current_runtime
from statedeck_web.parsing import read_query
from statedeck_web.rendering import download, go_to, is_htmx, render_page, this_page
from statedeck_web.revealing import may_reveal
from statedeck_web.saved_forms import split_forms

pages = Blueprint("instance", __name__, url_prefix="/instances/<uuid>")

_MOST_EXECUTIONS, _MOST_CHILDREN = 5, 5


class _Query(Struct, rename="camel"):
    offset: Annotated[int, Meta(ge=0, le=limits.INTEGER)] = 0
    step: str | None = None
    execution: str | None = None
    executions_before: Annotated[int, Meta(ge=1, le=limits.INTEGER)] | None = None
    reveal: bool = False


@pages.get("")
@requires("viewer")
def detail(uuid: str, **answer: Any) -> str:
    runtime, instance = current_runtime(), existing(current_runtime(), uuid)
    rules, query = Rules(runtime), read_query(_Query, known_only=True)
    definition, is_stranded = rules.of(instance), rules.is_stranded(instance)
    state = definition.states[instance.current_state]
    reveal = query.reveal and may_reveal("page", instance)
    timeline = timeline_of(runtime, instance, query.offset, reveal=reveal)
    view = (
        view_of_step(runtime, instance, query.step, reveal)
        if query.step
        else view_of_now(runtime, instance, reveal)
    )
    marks = Marks(
        states=dict.fromkeys(timeline.visited, "visited")
        | dict.fromkeys(view.active_states or [view.state], "then")
        | dict.fromkeys(instance.entered_at, "current"),
        arrows=dict.fromkeys(timeline.moves, "taken"),
    )
    forms, other_context = split_forms(definition, view.context.value)
    retry, internals = instance.timeout_retry, internals_of_one(runtime, instance.uuid)
    events = (
        {} if is_stranded else offers_of(runtime, definition, instance, asks_guards=not internals.execution)
    )
    return render_page(
        "instance.html",
        instance=instance,
        retry=retry and history_documents(runtime, instance, [retry])[0],
        definition=definition,
        state=state,
        is_stranded=is_stranded,
        events=events,
        timers=[each for each in rules.timers(instance) if each.event],
        cause=cause_of(runtime, instance),
        running=running_for(runtime, instance),
        timeline=timeline,
        large_value=LARGE_VALUE,
        most_changes=MOST_CHANGES,
        view=view,
        forms=forms,
        other_context=other_context,
        step=query.step,
        is_revealed=reveal,
        pane=pane_of(definition, marks, view.state),
        input_fields=input_fields,
        internals=internals,
        parent=parent_of(runtime, internals),
        **_durable_work(instance, query.execution or internals.execution, query, reveal),
        **answer,
    )


def _durable_work(instance: Instance, shown: str | None, query: _Query, reveal: bool) -> dict[str, Any]:
    runtime = current_runtime()
    executions, older = list_executions(runtime, instance.uuid, _MOST_EXECUTIONS, query.executions_before)
    return {
        "journal": shown and journal_of(runtime, instance, shown, reveal=reveal),
        "executions": executions,
        "older_executions": older,
        "final_errors": FINAL_ERRORS,
        "progress": child_progress(runtime, instance.uuid),
        "children": first_children(runtime, instance.uuid, _MOST_CHILDREN),
    }


@pages.post("")
@requires("operator")
def act(uuid: str) -> ResponseReturnValue:
    notice, status, typed = carry_out(uuid)
    if status != 200:
        return detail(uuid, notice=notice, refused=request.form, unsent=typed), status
    return detail(uuid, notice=notice) if is_htmx() else go_to(this_page(), notice)


@pages.get("/download")
@requires("viewer")
def download_data(uuid: str) -> Response:
    """The whole instance or, with a step, with its whole context as of then."""
    runtime, instance, query = current_runtime(), existing(current_runtime(), uuid), read_query(_Query)
    reveal = query.reveal and may_reveal("download", instance)
    if query.step:
        document = step_document(runtime, instance, query.step, reveal)
    else:
        document = to_document(runtime, instance, reveal=reveal)
    return download(
        to_json(document, indent=2).encode(), instance.key or instance.uuid, "json", "application/json"
    )
