"""The subcommand that finds instances."""

from typing import Any

import click

from statedeck import limits
from statedeck.cli.options import (
    json_option,
    print_json,
    print_line,
    print_table,
    with_runtime_to_read,
)
from statedeck.operations.reporting.documents import format_time, page_document
from statedeck.records import Instance
from statedeck.runtime import Runtime


@click.command("list")
@click.argument("workflow_argument", metavar="[WORKFLOW]", required=False)
@click.option("--workflow", help="The same as WORKFLOW.")
@click.option("--version", type=click.IntRange(1, limits.INTEGER), metavar="N", help="Needs a workflow.")
@click.option("--state", help="Any active state, a parent too.")
@click.option("--status", type=click.Choice(["active", "finished"], case_sensitive=False))
@click.option("-q", "--search", "q", help="A UUID, the start of a key, or metadata.")
@click.option("-m", "--metadata", multiple=True, metavar="KEY:VALUE", help="May be repeated.")
@click.option("--cause", help='The id of an Attention group, or "any".')
@click.option("--parent", metavar="UUID", help="Only the children of this instance.")
@click.option("--older-than", metavar="AGE", help="In --state, or else where it is, this long: 90m, 2d.")
@click.option("--started-from", metavar="DATE", help="A date or a time, year first.")
@click.option("--started-until", metavar="DATE", help="Before this time, or up to the end of this date.")
@click.option("--expires-from", metavar="DATE", help="When its timeout next fires.")
@click.option("--expires-until", metavar="DATE")
@click.option("--zone", help="The dates' zone, such as Asia/Tokyo.  [default: UTC]")
@click.option("--limit", type=click.IntRange(1, 500), help="The size of a page.  [default: 50]")
@click.option("--cursor", help="Where the last page ended.")
@click.option("--all", "everything", is_flag=True, help="Every match: one JSON array with --json, else CSV.")
@click.option("--csv", "as_csv", is_flag=True, help="Print every match as CSV.")
@click.option("--count", "only_count", is_flag=True, help="Print only how many match.")
@json_option
@with_runtime_to_read
def list_instances(
    runtime: Runtime,
    workflow_argument: str | None,
    everything: bool,
    as_csv: bool,
    only_count: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """List instances, newest first."""
    from statedeck.operations.search import Search, count_matching, find_instances
    from statedeck.operations.search.downloads import download_instances

    if as_csv and (as_json or only_count):
        raise click.UsageError(f"Give only one of --csv and {'--json' if as_json else '--count'}.")
    if (everything or as_csv or only_count) and (options["limit"] or options["cursor"]):
        raise click.UsageError(
            "--all, --csv and --count take every match, so leave out --limit and --cursor."
        )
    if workflow_argument and options["workflow"] not in (None, workflow_argument):
        raise click.UsageError("WORKFLOW and --workflow name different workflows. Give only one.")
    options["workflow"] = options["workflow"] or workflow_argument
    options["metadata"] = " ".join(options["metadata"]) or None
    search = Search(**{name: value for name, value in options.items() if value is not None})

    if only_count:
        print_json(count_matching(runtime, search, limits.INTEGER))
    elif everything or as_csv:
        for piece in download_instances(runtime, search, "json" if as_json else "csv"):
            click.echo(piece, nl=False)
    elif as_json:
        print_json(page_document(runtime, *find_instances(runtime, search, with_data=True)))
    else:
        _print_page(*find_instances(runtime, search))


def _print_page(instances: list[Instance], next_cursor: str | None) -> None:
    if not instances:
        print_line("No instance matches.", err=True)
        return
    rows = [
        [
            each.uuid,
            each.key or "",
            f"{each.workflow_name} v{each.definition_version}",
            ", ".join(each.active_states) + (" (terminated)" if each.terminated else ""),
            format_time(each.expires_at) if each.expires_at else "",
        ]
        for each in instances
    ]
    print_table([["UUID", "KEY", "WORKFLOW", "STATE", "EXPIRES"], *rows])
    if next_cursor:
        print_line(f"There are more. Add --cursor {next_cursor}", err=True)
