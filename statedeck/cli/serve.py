"""The two subcommands that keep running, and the one that checks on them."""

import ipaddress
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING, Protocol

import click
from click.core import ParameterSource

from statedeck.cli.https import https_options
from statedeck.cli.logs import Logs, log_options
from statedeck.cli.options import (
    app_option,
    database_option,
    open_runtime,
    with_runtime,
    with_runtime_to_read,
)
from statedeck.cli.processes import Children, Parent
from statedeck.jobs.worker import DEFAULT_CONCURRENCY
from statedeck.runtime import Runtime

if TYPE_CHECKING:
    from statedeck_web import Https

# Requests wait on commands and locks more than they compute.
DEFAULT_THREADS = 32

_concurrency_option = click.option(
    "--concurrency",
    type=click.IntRange(1),
    default=DEFAULT_CONCURRENCY,
    show_default=True,
    envvar="STATEDECK_CONCURRENCY",
    show_envvar=True,
    help="How many timeouts, joins and queued events may run at once.",
)


class _Service(Protocol):
    def start(self) -> None: ...

    def stop(self) -> None: ...


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 picks one.")
@click.option("--no-auth", is_flag=True, help="Skip sign-in. Only on a loopback address.")
@click.option("--no-worker", is_flag=True, help="Leave all background work to `statedeck worker`.")
@click.option("--demo", is_flag=True, help="A throwaway database with examples, live traffic and no sign-in.")
@click.option(
    "--workers",
    type=click.IntRange(1, 256),
    default=1,
    show_default=True,
    envvar="STATEDECK_WORKERS",
    show_envvar=True,
    help="How many processes answer requests. Up to one for each core helps.",
)
@click.option(
    "--threads",
    type=click.IntRange(1),
    default=DEFAULT_THREADS,
    show_default=True,
    envvar="STATEDECK_THREADS",
    show_envvar=True,
    help="How many requests may run commands at once in each process. Pages and probes have their own.",
)
@_concurrency_option
@https_options
@database_option
@app_option
@log_options
def serve(
    host: str,
    port: int,
    no_auth: bool,
    no_worker: bool,
    demo: bool,
    workers: int,
    threads: int,
    concurrency: int,
    https: "Https",
    db: str | None,
    app: str | None,
    logs: Logs,
) -> None:
    """Run the web app, the API and a worker."""
    from statedeck.examples.traffic import Traffic
    from statedeck.jobs.worker import Worker
    from statedeck.operations.access.accounts import Accounts
    from statedeck.operations.schedules import start_due
    from statedeck_web import create_app
    from statedeck_web.server import Server

    _check_combination(demo, no_worker, workers)
    is_open = no_auth or demo
    parent = Parent.find()
    loopback_only = "--demo" if demo else "--no-auth" if no_auth else None
    listener = parent.listener if parent else _listen(host, port, loopback_only)
    runtime = open_runtime("sqlite://", None) if demo else open_runtime(db, app)
    logs.follow(runtime)
    runtime.catalog.ensure_initialized()

    address, port = listener.getsockname()[:2]
    shown_host = "localhost" if ipaddress.ip_address(address).is_unspecified else host
    shown_host = f"[{shown_host}]" if ":" in shown_host else shown_host
    web_app = create_app(runtime, open_to_hosts=[shown_host] if is_open else None, https=https)
    web_app.config["STATEDECK_DEMO"] = demo
    server = Server(web_app, listener, runtime, threads)
    if parent:
        _serve_beside(parent, server)
        return
    stopping, children = _stop_signal(), Children(listener)
    with ExitStack() as running:
        if demo:
            _run(Traffic(runtime, start_due), running)
        if not no_worker:
            _run(Worker(runtime, concurrency), running)
        # In this order, all the processes stop taking requests together, and then finish them together.
        running.callback(children.wait)
        _run(server, running)
        running.callback(children.ask_to_stop)
        children.start(0 if demo else workers - 1)
        url = f"http://{shown_host}:{port}"
        if not is_open and (code := Accounts(runtime).setup_code()):
            click.echo("Statedeck is running. Open this link to create the first account:")
            click.echo(f"\n  {url}/setup?code={code}\n")
        else:
            click.echo(f"Statedeck is running at {url}")
        _wait_for(stopping, meanwhile=children.replace_ended)


def _check_combination(demo: bool, no_worker: bool, workers: int) -> None:
    def is_given(name: str) -> bool:
        """A variable may be set for other commands too, so only an option can be a mistake."""
        return click.get_current_context().get_parameter_source(name) is ParameterSource.COMMANDLINE

    if demo and (is_given("db") or is_given("app")):
        raise click.UsageError("--demo uses a throwaway database, so it takes neither --db nor --app.")
    if demo and is_given("workers"):
        raise click.UsageError(
            "--demo uses a database that only one process can see, so it takes no --workers."
        )
    if no_worker and is_given("concurrency"):
        raise click.UsageError("--concurrency is for the worker, which --no-worker turns off. Try --threads.")
    if workers > 1 and sys.platform == "win32":
        raise click.UsageError(
            "On Windows, processes cannot share a port. Run one `serve` on each of several."
        )


def _serve_beside(parent: Parent, server: _Service) -> None:
    # Ctrl-C and a service manager signal every process, and the parent then passes its own signal on.
    stopping = _stop_signal(second_ends_process=False)
    with ExitStack() as running:
        _run(server, running)
        parent.report_ready()
        _wait_for(stopping)


@click.command()
@_concurrency_option
@log_options
@with_runtime
def worker(runtime: Runtime, concurrency: int, logs: Logs) -> None:
    """Run timeouts, queued events, joins, schedules and batches.

    It keeps the monitor and the search index current too. Any number of workers may run.
    """
    from statedeck.jobs.worker import Worker

    logs.follow(runtime)
    stopping = _stop_signal()
    with ExitStack() as running:
        _run(Worker(runtime, concurrency), running)
        click.echo("The worker is running.")
        _wait_for(stopping)


@click.command()
@click.option("--worker", "needs_worker", is_flag=True, help="Also require a running worker on this machine.")
@with_runtime_to_read
def health(runtime: Runtime, needs_worker: bool) -> None:
    """Exit with 0 if the database answers and its schema is current, and otherwise with 1."""
    from statedeck.operations.monitor.health import check_database, has_local_worker

    check_database(runtime)
    if needs_worker and not has_local_worker(runtime):
        raise click.ClickException("No worker on this machine has reported lately. Look at its log.")
    click.echo("ok")


def _run(service: _Service, running: ExitStack) -> None:
    service.start()
    running.callback(service.stop)


def _listen(host: str, port: int, loopback_only: str | None) -> socket.socket:
    """`loopback_only` is the option that forbids any other address."""
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
        family, *_, address = min(found)  # IPv4, where the name has both.
        if loopback_only and not ipaddress.ip_address(address[0]).is_loopback:
            raise click.UsageError(
                f"{loopback_only} lets anyone in, so it works only on a loopback address, not on {host}."
            )
        return socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (while ")[0]
        raise click.ClickException(
            f"Cannot listen on {host}, port {port}: {reason}. Try another --host or --port."
        ) from error


def _stop_signal(second_ends_process: bool = True) -> threading.Event:
    """Set by the first SIGINT or SIGTERM. A second ends the process, in case a command never does."""
    stopping, signals = threading.Event(), (signal.SIGINT, signal.SIGTERM)

    def stop(*_: object) -> None:
        if second_ends_process:
            for each in signals:
                signal.signal(each, signal.SIG_DFL)
        stopping.set()

    for each in signals:
        signal.signal(each, stop)
    return stopping


def _wait_for(stopping: threading.Event, meanwhile: Callable[[], None] = lambda: None) -> None:
    # Not Event.wait, whose lock the signal's handler would need too, on this same thread.
    while not stopping.is_set():
        meanwhile()
        time.sleep(0.1)
