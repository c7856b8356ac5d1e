"""Subcommands that list timers, and postpone, fire or rearm one."""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

import click

from statedeck import limits
from statedeck.cli.instances import print_result, running_handlers, timer_words, workflow_option
from statedeck.cli.options import (
    caller,
    json_option,
    print_json,
    print_line,
    print_table,
    with_runtime,
    with_runtime_to_read,
)
from statedeck.operations.reporting.documents import (
    format_time,
    history_documents,
    timers_document,
    to_document,
)
from statedeck.runtime import Runtime
from statedeck.text import quote


@click.group()
def timeout() -> None:
    """List timeouts, and postpone, fire or rearm one."""


@timeout.command("list")
@click.argument("workflow", required=False)
@click.option("--due-from", metavar="DATE", help="A date or a time, year first.")
@click.option("--due-until", metavar="DATE", help="Before this time, or up to the end of this date.")
@click.option("--zone", help="The dates' zone, such as Asia/Tokyo.  [default: UTC]")
@click.option("--limit", type=click.IntRange(1, 500), default=50, show_default=True)
@click.option("--cursor", help="Where the last page ended.")
@json_option
@with_runtime_to_read
def list_timers(runtime: Runtime, as_json: bool, **options: Any) -> None:
    """List the timeouts that are on their way, soonest first."""
    from statedeck.operations.search.timers import TimerSearch, find_timers

    page = timers_document(runtime, *find_timers(runtime, TimerSearch(**options)))
    if as_json:
        print_json(page)
    elif page["items"]:
        columns = ("uuid", "key", "workflowName", "state", "event")
        rows = [
            [format_time(each["dueAt"]), *(each[name] or "" for name in columns)] for each in page["items"]
        ]
        print_table([["DUE", "UUID", "KEY", "WORKFLOW", "STATE", "EVENT"], *rows])
    else:
        print_line("No timeout is on its way.", err=True)
    if page["nextCursor"] and not as_json:
        print_line(f"There are more. Add --cursor {page['nextCursor']}", err=True)


def _on_one_instance(function: Callable[..., None]) -> Callable[..., None]:
    for decorate in (
        with_runtime,
        json_option,
        click.option(
            "--expected-version", type=click.IntRange(0), help="Refuse if the instance has changed."
        ),
        click.option("--reason", help="Why, for the audit log."),
        click.option("--state", help="The timeout's state, if several have that event."),
        workflow_option,
        click.argument("event", required=False),
        click.argument("instance"),
    ):
        function = decorate(function)
    return function


@timeout.command()
@_on_one_instance
@click.option("--by", metavar="SPAN", help="Such as 90m or 2d, from the deadline or now, whichever is later.")
@click.option("--until", metavar="TIME", help="A time, year first, in UTC unless it has an offset.")
def postpone(runtime: Runtime, by: str | None, until: str | None, **options: Any) -> None:
    """Postpone the timeout EVENT, or else the earliest, of INSTANCE, a UUID or a key."""
    from statedeck.formats.durations import parse_seconds
    from statedeck.operations.querying.dates import read_moment, read_zone

    if until is not None and by is None:
        _change(runtime, read_moment(until, read_zone(None), "--until"), **options)
    elif by is None or until is not None:
        raise click.UsageError("Give one of --by and --until.")
    elif (seconds := parse_seconds(by)) is None or seconds > limits.DURATION.total_seconds():
        raise click.UsageError(
            f"--by: {quote(by)} is not a length of time within {limits.DURATION_YEARS} years. "
            "Write it as 90m, 12h or 2d."
        )
    else:
        _change(runtime, timedelta(seconds=seconds), **options)


@timeout.command()
@_on_one_instance
def rearm(runtime: Runtime, **options: Any) -> None:
    """Make the failing, parked or disarmed timeouts of INSTANCE, or only EVENT, due again."""
    _change(runtime, None, **options)


@timeout.command()
@_on_one_instance
def fire(
    runtime: Runtime,
    instance: str,
    event: str | None,
    state: str | None,
    workflow: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Fire the timeout EVENT, or else the earliest, of INSTANCE now. Exits 1 if its guard rejects it."""
    from statedeck.operations.instances.operator_actions import fire_timeout
    from statedeck.operations.instances.timers import Which
    from statedeck.operations.search import resolve

    found = resolve(runtime, instance, workflow)
    with running_handlers():
        result = fire_timeout(runtime, found.uuid, Which(event, state), principal=caller(), **options)
    (document,) = history_documents(runtime, found, [result])
    if as_json:
        print_json(document)
    else:
        print_result(result, document)
    if result.rejected_by is not None:
        raise SystemExit(1)


def _change(
    runtime: Runtime,
    later: datetime | timedelta | None,
    *,
    instance: str,
    event: str | None,
    state: str | None,
    workflow: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    from statedeck.operations.instances.timers import Which, change_timeout
    from statedeck.operations.search import resolve

    found = resolve(runtime, instance, workflow)
    changed = change_timeout(runtime, found.uuid, later, Which(event, state), principal=caller(), **options)
    document = to_document(runtime, changed)
    if as_json:
        print_json(document)
        return
    if changed.version == found.version:
        print_line("There was nothing to rearm.", err=True)
    for timer in document["timers"]:
        print_line(timer_words(timer))
