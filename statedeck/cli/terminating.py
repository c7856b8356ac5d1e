"""The subcommand that terminates an instance."""

import click

from statedeck.cli.instances import workflow_option
from statedeck.cli.options import caller, json_option, print_json, print_line, with_runtime
from statedeck.operations.reporting.documents import to_document
from statedeck.runtime import Runtime
from statedeck.text import quote_all


@click.command()
@click.argument("instance")
@workflow_option
@click.option("--reason", help="Why, for its history and the audit log.")
@json_option
@with_runtime
def terminate(
    runtime: Runtime, instance: str, workflow: str | None, reason: str | None, as_json: bool
) -> None:
    """End INSTANCE, a UUID or a key, for good in the state that it is in. Nothing is undone."""
    from statedeck.operations.instances.terminating import terminate_instance
    from statedeck.operations.search import resolve

    uuid = resolve(runtime, instance, workflow).uuid
    ended = terminate_instance(runtime, uuid, principal=caller(), reason=reason)
    if as_json:
        print_json(to_document(runtime, ended))
    else:
        print_line(f"terminated in {quote_all(ended.active_states)}")
