"""Brings a database's schema up to date. Each revision is a file in `versions/`."""

from pathlib import Path

from sqlalchemy import Connection, inspect

from statedeck.errors import WorkflowError
from statedeck.store.forking import ForkSafeLock
from statedeck.text import quote

VERSION_TABLE = "statedeck_alembic_version"
# Read from the files' names, so that a start on a current schema need not import Alembic.
HEAD = max(file.name[:4] for file in Path(__file__).with_name("versions").glob("[0-9]*.py"))

_alembic_in_use = ForkSafeLock()  # Alembic keeps the running migration in module globals.


def stored_revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table(VERSION_TABLE):
        return None
    return connection.exec_driver_sql(f"SELECT version_num FROM {VERSION_TABLE}").scalar()


def upgrade(connection: Connection) -> None:
    """Runs in the caller's transaction, which must keep other processes from upgrading too."""
    from alembic import command
    from alembic.config import Config
    from alembic.script import ScriptDirectory

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    with _alembic_in_use:
        known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
        if (revision := stored_revision(connection)) not in {None, *known}:
            raise WorkflowError(
                f"The database has schema {quote(revision)}, from a newer Statedeck than this one, "
                f"which knows up to {quote(HEAD)}. Upgrade Statedeck."
            )
        command.upgrade(config, "head")
