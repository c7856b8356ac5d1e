"""The subcommands that show, pause and resume schedules."""

from typing import TYPE_CHECKING

import click

from statedeck.cli.options import (
    caller,
    json_option,
    print_json,
    print_line,
    print_table,
    with_runtime,
    with_runtime_to_read,
)
from statedeck.operations.reporting.documents import format_time
from statedeck.runtime import Runtime
from statedeck.text import quote

if TYPE_CHECKING:
    from statedeck.operations.schedules import ScheduleStatus


@click.group()
def schedule() -> None:
    """Show, pause and resume the workflows' schedules."""


@schedule.command("list")
@json_option
@with_runtime_to_read
def list_all(runtime: Runtime, as_json: bool) -> None:
    """List the schedules, each with its last and next run."""
    from statedeck.operations.schedules import list_schedules

    if as_json:
        print_json([each.to_document() for each in list_schedules(runtime)])
    elif found := list_schedules(runtime):
        _print(found)
    else:
        print_line("No workflow has a schedule.", err=True)


def _add_control(name: str, summary: str) -> None:
    @schedule.command(name, help=summary)
    @click.argument("workflow")
    @click.option("--reason", help="For the audit log.")
    @json_option
    @with_runtime
    def control(runtime: Runtime, workflow: str, reason: str | None, as_json: bool) -> None:
        from statedeck.operations.schedules import control_schedule

        status = control_schedule(runtime, name, workflow, principal=caller(), reason=reason)
        if as_json:
            print_json(status.to_document())
        else:
            _print([status])


_add_control("pause", "Start no instances until the schedule is resumed.")
_add_control("resume", "Go on from the next occurrence.")
_add_control("retry", "Make a start that failed due now.")


def _print(statuses: "list[ScheduleStatus]") -> None:
    rows = [
        [
            each.workflow_name,
            each.status,
            each.cron,
            each.timezone,
            format_time(each.last_run.scheduled_for) if each.last_run else "",
            format_time(each.due_at) if each.due_at else "",
        ]
        for each in statuses
    ]
    print_table([["WORKFLOW", "STATUS", "CRON", "ZONE", "LAST", "NEXT"], *rows])
    for each in statuses:
        if each.failure:
            print_line(f"{quote(each.workflow_name)} could not start: {each.failure.error}", err=True)
