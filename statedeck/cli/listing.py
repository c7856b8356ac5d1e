"""The subcommand that finds instances."""

from typing import Literal

import click

from statedeck.cli.options import json_option, print_json, print_line, print_table, with_runtime
from statedeck.operations.documents import format_time, page_document
from statedeck.runtime import Runtime


@click.command("list")
@click.argument("workflow_argument", metavar="[WORKFLOW]", required=False)
@click.option("--workflow", help="The same as WORKFLOW.")
@click.option("--state")
@click.option("--status", type=click.Choice(["active", "finished"], case_sensitive=False))
@click.option("-q", "--search", "text", help="A UUID, or the start of a key.")
@click.option("--limit", type=click.IntRange(1, 500), default=50, show_default=True)
@click.option("--cursor", help="Where the last page ended.")
@json_option
@with_runtime
def list_instances(
    runtime: Runtime,
    workflow_argument: str | None,
    workflow: str | None,
    state: str | None,
    status: Literal["active", "finished"] | None,
    text: str | None,
    limit: int,
    cursor: str | None,
    as_json: bool,
) -> None:
    """List instances, newest first."""
    from statedeck.operations.search import Search, find_instances

    search = Search(workflow or workflow_argument, None, state, status, text, limit, cursor)
    page = find_instances(runtime, search, with_data=as_json)
    if as_json:
        print_json(page_document(runtime, page.instances, page.next_cursor))
        return
    rows = [
        [
            each.uuid,
            each.key or "",
            f"{each.workflow_name} v{each.definition_version}",
            each.current_state,
            format_time(each.expires_at) if each.expires_at else "",
        ]
        for each in page.instances
    ]
    if not rows:
        print_line("No instance matches.", err=True)
        return
    print_table([["UUID", "KEY", "WORKFLOW", "STATE", "EXPIRES"], *rows])
    if page.next_cursor:
        print_line(f"There are more. Add --cursor {page.next_cursor}", err=True)
