"""Subcommands that start, move and read instances."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from statedeck import limits
from statedeck.cli.options import (
    caller,
    json_option,
    print_json,
    print_line,
    print_table,
    with_runtime,
    with_runtime_to_read,
)
from statedeck.data import JsonObject
from statedeck.errors import IncompatibleDefinitionError, InvalidArgumentError
from statedeck.json_text import parse_value
from statedeck.operations.reporting.documents import (
    cause_in,
    format_time,
    history_documents,
    to_document,
    to_json,
)
from statedeck.operations.reporting.steps import moves_in_words, states_after
from statedeck.records import HistoryRecord, Instance, TriggerResult
from statedeck.runtime import Runtime
from statedeck.text import quote, quote_all

_JSON_HELP = "JSON, or @FILE to read it from a file."
workflow_option = click.option("--workflow", help="Whose key INSTANCE is, if several workflows use it.")


def _json_option_value(value: str | None, what: str) -> Any:
    if value is None or not value.startswith("@"):
        return parse_value(value or "", what)
    try:
        with Path(value[1:]).open("rb") as file:
            content = file.read(limits.REQUEST_BYTES + 1)
    except OSError as error:
        raise InvalidArgumentError(f"{what}: cannot read {quote(value[1:])}: {error.strerror}.") from error
    if len(content) > limits.REQUEST_BYTES:
        raise InvalidArgumentError(
            f"{what} is over the limit of {limits.in_megabytes(limits.REQUEST_BYTES)}."
        )
    return parse_value(content, what)


@contextmanager
def running_handlers() -> Iterator[None]:
    """Their `sys.exit()` would otherwise end the command in silence, and with the code for success."""
    try:
        yield
    except SystemExit as error:
        raise click.ClickException(
            "The application's code called sys.exit(), which cut this short. See `statedeck show`."
        ) from error


@click.command()
@click.argument("workflow")
@click.option("--key", help="A business id, unique within the workflow.")
@click.option("--context", help=_JSON_HELP)
@click.option("--metadata", help=_JSON_HELP)
@click.option("--idempotency-key", help="Repeating a key gives the first instance again, and starts none.")
@json_option
@with_runtime
def start(
    runtime: Runtime, workflow: str, context: str | None, metadata: str | None, as_json: bool, **keys: Any
) -> None:
    """Start an instance, and print its UUID."""
    from statedeck.operations.instances.operator_actions import start_instance

    data = _json_option_value(context, "context"), _json_option_value(metadata, "metadata")
    with running_handlers():
        instance = start_instance(runtime, workflow, *data, **keys, principal=caller())
    if as_json:
        print_json(to_document(runtime, instance))
    else:
        print_line(instance.uuid)
        print_line(f"Started {quote(workflow)}. It is in {quote_all(instance.active_states)}.", err=True)


@click.command()
@click.argument("instance")
@click.argument("event")
@workflow_option
@click.option("--subject", help=_JSON_HELP)
@click.option("--reason", help="Why, for the history.")
@click.option("--queue", is_flag=True, help="Leave it to a worker, which retries its commands.")
@click.option("--idempotency-key", help="Repeating a key gives the first result again, and runs nothing.")
@click.option("--override", is_flag=True, help="Have a join give up on the children that have not ended.")
@click.option("--expected-version", type=click.IntRange(0), help="Refuse if the instance has changed.")
@json_option
@with_runtime
def send(
    runtime: Runtime,
    instance: str,
    event: str,
    workflow: str | None,
    subject: str | None,
    queue: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Send an event to INSTANCE, a UUID or a key. Exits 1 if a guard rejects it."""
    from statedeck.operations.instances.operator_actions import queue_event, send_event
    from statedeck.operations.search import resolve

    payload = _json_option_value(subject, "subject")
    found, sending = resolve(runtime, instance, workflow), queue_event if queue else send_event
    with running_handlers():
        answer = sending(runtime, found.uuid, event, payload, principal=caller(), **options)
    (document,) = history_documents(runtime, found, [answer])
    if as_json:
        print_json(document)
    elif isinstance(answer, TriggerResult):
        print_result(answer, document)
    elif answer.result is not None:
        print_result(answer.result, document["result"])
    else:
        print_line(f"{answer.status}: {quote(event)}, execution {answer.uuid}")
    if answer.rejected_by is not None:
        raise SystemExit(1)


def print_result(result: TriggerResult, document: JsonObject) -> None:
    if result.outcome == "guard-rejected":
        print_line(
            f"guard-rejected: {quote(result.rejected_by)} kept it in {quote_all(states_after(result))}"
        )
    else:
        moves = moves_in_words(result.taken) or [f"{result.from_state} → {result.to_state}"]
        print_line(f"{result.outcome}: {'; '.join(moves)}")
        if result.active_states:
            print_line(f"  now in {', '.join(result.active_states)}")
        for failed in (each for each in document["commandResults"] if not each["ok"]):
            print_line("  " + (cause_in(failed) or "failed"))


@click.command()
@click.argument("instance")
@workflow_option
@click.option("--limit", type=click.IntRange(1, 500), default=20, show_default=True, help="History rows.")
@json_option
@with_runtime_to_read
def show(runtime: Runtime, instance: str, workflow: str | None, limit: int, as_json: bool) -> None:
    """Show INSTANCE, a UUID or a key, with its events and its history, and why it is stuck if it is."""
    from statedeck.operations.instances.incidents import incident_of
    from statedeck.operations.monitor.running import running_for
    from statedeck.operations.search import resolve

    found = resolve(runtime, instance, workflow)
    document = to_document(runtime, found) | incident_of(runtime, found)
    try:
        events = [event.event_name for event in runtime.get_available_events(found.uuid)]
        why_none = "it has finished"
    except IncompatibleDefinitionError as error:
        events, why_none = [], str(error)
    steps = runtime.get_history(found.uuid, limit)
    history = history_documents(runtime, found, steps)
    work, work_fields = _durable_work(runtime, found)
    running = [to_document(runtime, job) for job in running_for(runtime, found)]
    if as_json:
        print_json({**document, "availableEvents": events, "history": history, "running": running, **work})
        return
    incident = document.get("incident")
    states = runtime.get_definition(found.workflow_name, found.definition_version).states
    fields = {
        "UUID": found.uuid,
        "Key": found.key,
        "Workflow": f"{found.workflow_name} v{found.definition_version}",
        "State": [
            f"{'  ' * len(states[name].ancestors)}{name} since {format_time(since)}"
            for name, since in found.entered_at.items()
        ],
        "Terminated": found.terminated and format_time(found.updated_at),
        "Stuck": incident and f"{incident['words']}, since {format_time(incident['since'])}",
        "Because": incident and incident["message"],
        "Expires": found.expires_at and format_time(found.expires_at),
        "Timeout": list(map(timer_words, document["timers"])),
        "Running": list(map(_job_words, running)),
        **work_fields,
        "Events": ", ".join(events) or f"none: {why_none}",
        "Context": to_json(document["context"]),
        "Metadata": to_json(document["metadata"]),
    }
    print_table(
        [
            ["" if number else name, line]
            for name, value in fields.items()
            for number, line in enumerate(value if isinstance(value, list) else [value] if value else [])
        ]
    )
    if history:
        click.echo()
        rows = [row for step in steps for row in _history_rows(step)]
        print_table([["TIME", "EVENT", "FROM", "TO", "OUTCOME", "BY"], *rows])


def timer_words(timer: JsonObject) -> str:
    name, retry = f"{timer['event']} in {timer['state']}", timer["retry"]
    if retry:
        return f"{name} is {'parked' if retry['parkedAt'] else 'retrying'}: {retry['lastError']}"
    return (
        f"{name} fires at {format_time(timer['expiresAt'])}" if timer["expiresAt"] else f"{name} is disarmed"
    )


def _job_words(job: JsonObject) -> str:
    name = job["description"] + (" (cancelled)" if job["isCancelled"] else "")
    return f"{name} since {format_time(job['startedAt'])}, job {job['id']}"


def _history_rows(step: HistoryRecord) -> list[list[str]]:
    """A step that moved several regions has a further row for each."""
    moves = [[each.state, ", ".join(each.targets) or each.state] for each in step.details.taken]
    first, *others = moves or [[step.from_state, step.to_state]]
    return [
        [format_time(step.created_at), step.event_name, *first, step.outcome, step.actor or ""],
        *(["", "", *move, "", ""] for move in others),
    ]


def _durable_work(runtime: Runtime, instance: Instance) -> tuple[JsonObject, dict[str, str | None]]:
    """Its queued event, parent and children, as JSON and as lines to read."""
    from statedeck.operations.instances.children import child_progress, internals_of_one
    from statedeck.operations.instances.executions import journal_of

    internals, children = internals_of_one(runtime, instance.uuid), child_progress(runtime, instance.uuid)
    lines: dict[str, str | None] = {}
    execution = None
    if internals.execution is not None:
        journal = journal_of(runtime, instance, internals.execution)
        summary, error = journal.summary, journal.particulars["lastError"]
        execution = to_document(runtime, summary) | {"lastError": error}
        ran = (f"{each['name']} ({'ok' if each['result']['ok'] else 'failed'})" for each in journal.entries)
        attempt = f"{journal.next_command or 'a step'}, attempt {summary.attempts} of {summary.max_attempts}"
        lines = {
            "Busy": f"{quote(summary.event_name)} is {summary.status}, execution {summary.uuid}",
            "Journal": ", ".join(ran),
            "Last error": error and f"{attempt}: {error}",
            "Next try": format_time(journal.due_at) if journal.due_at else None,
        }
    states = ", ".join(f"{each.instances:,} in {each.state}" for each in children.states)
    join = internals.incident_of("join")
    lines |= {
        "Parent": internals.parent,
        "Children": states and f"{children.ended:,} of {children.started:,} ended; {states}",
        "Join": f"{join.cause.kind.removesuffix('_join')}: {join.message or join.cause.handler}"
        if join
        else None,
    }
    return {
        "execution": execution,
        "parent": internals.parent,
        "children": to_document(runtime, children),
    }, lines
