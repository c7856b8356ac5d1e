"""Moves instances to another version of their workflow."""

from collections import Counter
from typing import Any

import click

from statedeck.cli.options import caller, json_option, print_json, print_line, with_runtime
from statedeck.operations.reporting.documents import to_document
from statedeck.records import MigrationResult
from statedeck.runtime import Runtime
from statedeck.text import quote, quote_all


@click.command()
@click.argument("workflow")
@click.option("--from", "from_version", type=int, required=True, help="The version that instances are on.")
@click.option("--to", "to_version", type=int, required=True, help="The version to move them to.")
@click.option(
    "--map",
    "pairs",
    nargs=2,
    multiple=True,
    metavar="OLD NEW",
    help="Put those in OLD in NEW. Repeat it with the same OLD for a state in each region.",
)
@click.option("--state", "states", multiple=True, help="Only instances in this state.")
@click.option("--exclude-state", "exclude_states", multiple=True, help="Not instances in this state.")
@click.option("--uuid", "instance_uuids", multiple=True, help="Only this instance.")
@click.option("--limit", type=click.IntRange(1), help="Examine at most this many.")
@click.option("--cursor", help="Continue where a run with --limit stopped.")
@click.option("--dry-run", is_flag=True, help="Say what would happen, and change nothing.")
@click.option("--reason", help="Why, for the history and the audit log.")
@json_option
@with_runtime
def migrate(
    runtime: Runtime, workflow: str, pairs: tuple[tuple[str, str], ...], as_json: bool, **options: Any
) -> None:
    """Move instances to another version. Exits with 1 if any failed."""
    from statedeck.operations.instances import migrating

    given: dict[str, Any] = {name: None if value == () else value for name, value in options.items()}
    mapping: dict[str, list[str]] = {}
    for old, new in pairs:
        mapping.setdefault(old, []).append(new)
    result = migrating.migrate(runtime, workflow, state_mapping=mapping, principal=caller(), **given)
    if as_json:
        print_json(to_document(runtime, result))
    else:
        _summarize(runtime, result)
    if result.failed:
        raise click.exceptions.Exit(1)


def _summarize(runtime: Runtime, result: MigrationResult) -> None:
    now = runtime.now()
    due = sum(each.expires_at is not None and each.expires_at <= now for each in result.migrated)
    verb = "Would migrate" if result.dry_run else "Migrated"
    print_line(
        f"{verb} {len(result.migrated):,}, of which {due:,} due at once; "
        f"{len(result.skipped):,} skipped, {len(result.failed):,} failed."
    )
    moves = Counter(
        f"{quote(each.from_state)} to {quote_all(each.active_states or [each.to_state])}"
        for each in result.migrated
    )
    skips = Counter(f"skipped: {each.reason}" for each in result.skipped)
    for text, number in (*moves.most_common(), *skips.most_common()):
        print_line(f"{number:>9,}  {text}")
    for failure in result.failed:
        print_line(f"{failure.uuid} failed: {failure.error}", err=True)
    for warning in result.warnings:
        print_line(f"Warning: {warning}", err=True)
    if result.next_cursor:
        print_line(f"There may be more: continue with --cursor {result.next_cursor}")
