"""Plans a migration: the two versions, and where each state's instances go. It runs as a batch."""

from typing import Any, NamedTuple

from flask import Blueprint, redirect, request
from flask.typing import ResponseReturnValue
from msgspec import field
from msgspec.structs import replace
from werkzeug.datastructures import MultiDict

from statedeck import Definition, WorkflowError
from statedeck.design import compare
from statedeck.engine.placement import destinations, obstacle
from statedeck.operations import batches
from statedeck.operations.authoring.versions import version_numbers
from statedeck.operations.batches import Migrate, Selection
from statedeck.operations.batches.model import Version
from statedeck.operations.instances.mapping_form import MappingForm
from statedeck.operations.search import Filters
from statedeck_web.access import requires
from statedeck_web.batch_forms import create_from_form, filter_words
from statedeck_web.errors import form_refusal
from statedeck_web.mount import current_mount, current_runtime
from statedeck_web.parsing import read_query
from statedeck_web.rendering import Notice, render_page, render_template, this_page

pages = Blueprint("migration", __name__, url_prefix="/workflows/<statedeck_name:name>/migrate")

_MAPPING_PREFIX = "map."


class _Query(Filters, frozen=True):
    """Filters, or UUIDs with commas between them, narrow it to a selection from the list of instances."""

    source: Version | None = field(default=None, name="from")
    target: Version | None = field(default=None, name="to")
    finished: bool = False
    uuids: str | None = None
    # The batch whose mapping and reason the form starts from.
    again: str | None = None


class _Scope(NamedTuple):
    source: Definition
    target: Definition
    selection: Selection
    narrowed_to: Selection
    has_finished: bool


def _scope(name: str) -> _Scope:
    """By default, from the newest other version that has active instances to the current one."""
    runtime, query = current_runtime(), read_query(_Query)
    target = runtime.get_definition(name, query.target)
    counts = current_mount().counts.of(name)
    others = [each for each in version_numbers(runtime)[name] if each != target.version]
    busiest = max(others, key=lambda each: (counts.total(active=True, version=each) > 0, each), default=None)
    source = runtime.get_definition(name, query.source or query.version or busiest)
    if query.uuids:
        chosen = batches.chosen(runtime, query.uuids.split(","))
        return _Scope(source, target, chosen, chosen, has_finished=True)
    status = query.status or (None if query.finished else "active")
    selection = batches.matching(replace(query, workflow=name, version=source.version, status=status))
    narrowed_to = batches.matching(replace(query, workflow=None, version=None))
    return _Scope(source, target, selection, narrowed_to, has_finished=status != "active")


@pages.get("")
@requires("author")
def plan(name: str) -> ResponseReturnValue:
    scope = _scope(name)
    versions = {"from": scope.source.version, "to": scope.target.version}
    if versions["from"] != versions["to"] and not all(map(request.args.get, versions)):
        # Or a refresh could change the versions under a mapping that is half filled in.
        return redirect(this_page(**versions))
    return _render(name, scope, *_as_planned(scope, request.args.get("again")))


@pages.get("/choices")
@requires("author")
def choices(name: str) -> ResponseReturnValue:
    """One state's choices again, since where it goes decides which regions it needs a state in."""
    versions = (request.args.get(side, type=int) for side in ("from", "to"))
    form = MappingForm(*(current_runtime().get_definition(name, version) for version in versions))
    asked = [each for each in _typed(request.args).items() if each[0] in form.source.states]
    rows = [form.row(*each) for each in asked[:1]]
    return render_template("statedeck/_migration_choices.html", name=name, form=form, rows=rows)


def _typed(sent: MultiDict[str, str]) -> dict[str, list[str]]:
    return {
        key.removeprefix(_MAPPING_PREFIX): names
        for key, names in sent.lists()
        if key.startswith(_MAPPING_PREFIX)
    }


def _as_planned(scope: _Scope, batch_id: str | None) -> tuple[dict[str, list[str]], str]:
    """The choices and the reason of that batch. For another target, it keeps the choices that still fit."""
    if not batch_id:
        return {}, ""
    batch, source, target = batches.get_batch(current_runtime(), batch_id), scope.source, scope.target
    if not isinstance(plan := batch.plan, Migrate):
        return {}, ""
    typed = {}
    if (plan.workflow, plan.from_version) == (source.name, source.version):
        for state in source.states:
            chosen = [] if state in plan.exclude_states else destinations(plan.state_mapping, state)
            has_place = not any(obstacle(target, each) for each in chosen)
            if has_place or plan.to_version == target.version:
                typed[state] = chosen if has_place else []
    return typed, batch.reason


def _render(name: str, scope: _Scope, typed: dict[str, list[str]], reason: str, **answer: Any) -> str:
    runtime, source, target = current_runtime(), scope.source, scope.target
    counts, form = current_mount().counts.of(name), MappingForm(source, target)
    states = (each for each in form.states if scope.has_finished or not each.is_terminal)
    return render_page(
        "migration.html",
        name=name,
        scope=scope,
        numbers=version_numbers(runtime)[name][::-1],
        form=form,
        rows=[form.row(state.name, typed.get(state.name)) for state in states],
        reason=reason,
        comparison=compare(source, target),
        by_state=counts.by_state(source.version, with_finished=scope.has_finished),
        counted_at=counts.counted_at,
        filters=filter_words(scope.narrowed_to),
        missing=runtime.handlers.missing_for(target),
        **answer,
    )


@pages.post("")
@requires("author")
def dry_run(name: str) -> ResponseReturnValue:
    scope, typed = _scope(name), _typed(request.form)
    mapping, left_out = MappingForm(scope.source, scope.target).read(typed)
    try:
        migrate = Migrate(name, scope.source.version, scope.target.version, mapping, left_out)
        return create_from_form(migrate, scope.selection)
    except WorkflowError as error:
        message, status = form_refusal(error)
        notice = Notice("danger", "The dry run was refused.", message)
        return _render(name, scope, typed, request.form.get("reason", ""), notice=notice), status
