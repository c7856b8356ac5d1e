"""Subcommands for an instance's queued event."""

import click

from statedeck.cli.instances import workflow_option
from statedeck.cli.options import caller, json_option, print_json, print_line, with_runtime
from statedeck.operations.reporting.documents import to_document
from statedeck.runtime import Runtime
from statedeck.text import quote

_HELP = {
    "retry": "Give the parked event of INSTANCE, a UUID or a key, its attempts again.",
    "cancel": "Free INSTANCE, a UUID or a key, from its queued event. Nothing is undone.",
}


@click.group()
def execution() -> None:
    """Retry or cancel an instance's queued event."""


def _add_command(name: str) -> None:
    @execution.command(name, help=_HELP[name])
    @click.argument("instance")
    @workflow_option
    @click.option("--reason", help="Why, for the audit log.")
    @json_option
    @with_runtime
    def run(runtime: Runtime, instance: str, workflow: str | None, reason: str | None, as_json: bool) -> None:
        from statedeck.operations.instances.executions import remedy_instance
        from statedeck.operations.search import resolve

        uuid = resolve(runtime, instance, workflow).uuid
        changed = remedy_instance(
            runtime, "retry" if name == "retry" else "cancel", uuid, None, caller(), reason
        )
        if as_json:
            print_json(to_document(runtime, runtime.get_execution(changed.uuid) or changed))
        else:
            print_line(f"{changed.status}: {quote(changed.event_name)}, execution {changed.uuid}")


for _name in _HELP:
    _add_command(_name)
