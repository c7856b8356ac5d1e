"""Upgrading a database on purpose."""

import click

from statedeck.cli.options import with_runtime
from statedeck.runtime import Runtime


@click.command()
@with_runtime
def upgrade(runtime: Runtime) -> None:
    """Bring the database's tables up to this release. Back it up first: there is no way back."""
    runtime.initialize()
    click.echo("The database is up to date.")
