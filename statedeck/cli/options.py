"""The options that subcommands share: which runtime to use, and how to print."""

import functools
import getpass
import importlib
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from statedeck.examples import register_handlers
from statedeck.operations.reporting.documents import to_json
from statedeck.principal import Principal
from statedeck.runtime import Runtime
from statedeck.text import printable, quote

if TYPE_CHECKING:
    from sqlalchemy import URL

DEFAULT_DATABASE = "statedeck.db"

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
app_option = click.option(
    "--app",
    envvar="STATEDECK_APP",
    show_envvar=True,
    metavar="MODULE:RUNTIME",
    help="Your application's Runtime, with its handlers and its database.",
)
database_option = click.option(
    "--db",
    envvar="STATEDECK_DB",
    show_envvar=True,
    metavar="URL",
    help=f"A SQLite or PostgreSQL URL, or the path of a SQLite file.  [default: {DEFAULT_DATABASE}]",
)


def with_runtime(command: Callable[..., None], only_reads: bool = False) -> Callable[..., None]:
    """Adds --db and --app, and passes the runtime that they name as the first argument."""

    @database_option
    @app_option
    @functools.wraps(command)
    def run(db: str | None, app: str | None, **options: Any) -> None:
        command(open_runtime(db, app, only_reads or bool(options.get("dry_run"))), **options)

    return run


# For a command that only reads, and so must not upgrade a database: there is no way back from that.
with_runtime_to_read = functools.partial(with_runtime, only_reads=True)


def open_runtime(db: str | None, app: str | None, only_reads: bool = False) -> Runtime:
    from statedeck.operations.querying.opening import allow_upgrade, database_url

    context = click.get_current_context()
    if app is None:
        runtime = Runtime(_as_url(db or DEFAULT_DATABASE))
        register_handlers(runtime)
    else:
        runtime = load_app(app)
        url = database_url(runtime)
        # The variable may be there for the application to read; the option can only be meant for us.
        is_given = context.get_parameter_source("db") is ParameterSource.COMMANDLINE
        if db and is_given and url != database_url(Runtime(_as_url(db))):
            raise click.UsageError(
                "--app brings its own database, which is not the one in --db. Give only one."
            )
    allow_upgrade(runtime, not only_reads)
    context.call_on_close(runtime.close)
    return runtime


def _as_url(database: str) -> "str | URL":
    from sqlalchemy import URL

    return database if "://" in database else URL.create("sqlite", database=str(Path(database).expanduser()))


def load_app(app: str) -> Runtime:
    module_name, _, attribute = app.partition(":")
    module_name, attribute = module_name.removesuffix(".py"), attribute or "runtime"
    sys.path.insert(0, str(Path.cwd()))
    try:
        module = importlib.import_module(module_name)
    except Exception as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.name == "<module>"]
        place = f" at {frames[-1].filename}, line {frames[-1].lineno}" if frames else ""
        raise click.ClickException(
            f"--app: importing {quote(module_name)} failed{place}: {type(error).__name__}: {error}"
        ) from error
    runtime = getattr(module, attribute, None)
    if not isinstance(runtime, Runtime):
        raise click.ClickException(f"--app: {quote(module_name)} has no Runtime named {quote(attribute)}.")
    return runtime


def caller() -> Principal:
    """Whoever can open the database can do anything to it."""
    try:
        return Principal(f"cli:{getpass.getuser()}", "admin")
    except (KeyError, OSError):  # A container may run under a number that has no name.
        return Principal("cli", "admin")


def print_json(document: object) -> None:
    """As UTF-8, whatever the output's encoding."""
    click.echo(to_json(document, indent=2).encode(errors="replace"))


def print_line(text: str, err: bool = False) -> None:
    """Prints text that holds users' words, which must not drive the terminal."""
    encoding = (sys.stderr if err else sys.stdout).encoding or "utf-8"
    click.echo(printable(text).encode(encoding, "backslashreplace").decode(encoding), err=err)


def print_table(rows: list[list[str]]) -> None:
    """Aligned and never cut short, so that a UUID can be copied or piped."""
    from rich.cells import cell_len, set_cell_size

    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print_line("  ".join(map(set_cell_size, row, widths)).rstrip())
