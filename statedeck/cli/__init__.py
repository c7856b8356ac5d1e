"""The `statedeck` command. Each subcommand imports what only it needs, so that all of them start quickly."""

from typing import Any

import click

from statedeck.cli import (
    access,
    convert,
    definitions,
    executions,
    instances,
    jobs,
    listing,
    migrate,
    replay,
    schedules,
    serve,
    terminating,
    testing,
    timeouts,
    upgrade,
)
from statedeck.operations.reporting.failures import explain
from statedeck.text import printable


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Exception as error:
            if (message := explain(error)) is None:
                raise
            raise click.ClickException("\n".join(map(printable, message.splitlines()))) from error


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="statedeck")
def main() -> None:
    """Design long-running workflows as state machines, run them durably and operate them.

    Start with: statedeck serve
    """


for _command in (
    *(serve.serve, serve.worker, serve.health, upgrade.upgrade),
    *(definitions.validate, definitions.diagram, convert.convert, definitions.publish),
    *(instances.start, instances.send, instances.show, listing.list_instances, migrate.migrate),
    terminating.terminate,
    executions.execution,
    jobs.job,
    timeouts.timeout,
    schedules.schedule,
    testing.run_scenarios,
    *(replay.record, replay.replay),
    *(access.user, access.token),
):
    main.add_command(_command)
