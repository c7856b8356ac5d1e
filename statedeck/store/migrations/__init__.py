"""Brings a database's schema up to date. Each revision is a file in `versions/`."""

import logging
import time
from pathlib import Path

from sqlalchemy import Connection, inspect

from statedeck.errors import WorkflowError
from statedeck.store.forking import ForkSafeLock
from statedeck.text import quote

log = logging.getLogger("statedeck")

VERSION_TABLE = "statedeck_alembic_version"
# Read from the files' names, so that a start on a current schema need not import Alembic.
HEAD = max(file.name[:4] for file in Path(__file__).with_name("versions").glob("[0-9]*.py"))

_alembic_in_use = ForkSafeLock()  # Alembic keeps the running migration in module globals.


def stored_revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table(VERSION_TABLE):
        return None
    return connection.exec_driver_sql(f"SELECT version_num FROM {VERSION_TABLE}").scalar()


def upgrade(connection: Connection, *, only_if_new: bool = False) -> None:
    """Runs in the caller's transaction, which must keep other processes from upgrading too."""
    from alembic import command
    from alembic.config import Config
    from alembic.script import ScriptDirectory

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    with _alembic_in_use:
        scripts = list(ScriptDirectory.from_config(config).walk_revisions())[::-1]
        if (revision := stored_revision(connection)) is None:
            command.upgrade(config, "head")
            return
        if revision not in {script.revision for script in scripts}:
            raise WorkflowError(
                f"The database has schema {quote(revision)}, from a newer Statedeck than this one, "
                f"which knows up to {quote(HEAD)}. Upgrade Statedeck."
            )
        steps = [script for script in scripts if script.revision > revision]
        if steps and only_if_new:
            raise WorkflowError(
                f"The database has schema {quote(revision)}, from an earlier Statedeck. There is no way back "
                "from an upgrade, so a command that only reads makes none. Back the database up, and run: "
                "statedeck upgrade"
            )
        # As warnings, which are shown by default: a large database takes a while, and must not seem to hang.
        started = time.monotonic()
        for number, step in enumerate(steps, 1):
            log.warning("Upgrading the database, step %d of %d: %s", number, len(steps), step.doc)
            command.upgrade(config, step.revision)
        if steps:
            log.warning("The database was upgraded in %.1f s.", time.monotonic() - started)
