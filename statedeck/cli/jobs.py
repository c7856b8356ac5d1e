"""The subcommands that show and cancel running jobs."""

from datetime import timedelta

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
from statedeck.operations.reporting.documents import to_document
from statedeck.runtime import Runtime
from statedeck.text import format_duration


@click.group()
def job() -> None:
    """Show what workers are running, and cancel a job that hangs."""


@job.command("list")
@click.option("--workflow", help="Only the jobs of this workflow.")
@json_option
@with_runtime_to_read
def list_running(runtime: Runtime, workflow: str | None, as_json: bool) -> None:
    """List the jobs that are running, longest first."""
    from statedeck.operations.monitor.running import find_running

    found = find_running(runtime, workflow, limits.INTEGER, timedelta())
    if as_json:
        print_json(to_document(runtime, found))
    elif found.items:
        rows = [
            [
                each.id,
                each.description + (" (cancelled)" if each.is_cancelled else ""),
                each.workflow or "",
                each.instance_key or each.instance_uuid or "",
                format_duration(timedelta(seconds=(runtime.now() - each.started_at) // timedelta(seconds=1))),
            ]
            for each in found.items
        ]
        print_table([["ID", "JOB", "WORKFLOW", "INSTANCE", "FOR"], *rows])
    else:
        print_line("No job is running.", err=True)


@job.command()
@click.argument("job_id", metavar="ID")
@click.option("--reason", help="Why, for the audit log.")
@json_option
@with_runtime
def cancel(runtime: Runtime, job_id: str, reason: str | None, as_json: bool) -> None:
    """Cancel the job that `job list` shows as ID. Its command runs on, but its result is not saved."""
    from statedeck.operations.monitor.running import cancel_running

    cancelled = cancel_running(runtime, job_id, caller(), reason)
    if as_json:
        print_json(to_document(runtime, cancelled))
    else:
        print_line(f"cancelled: {cancelled.description}")
