"""A throwaway PostgreSQL server, started from the installed binaries."""

import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg
from sqlalchemy import make_url


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def unprivileged_user():
    """PostgreSQL and PgBouncer refuse to run as root."""
    return "postgres" if hasattr(os, "geteuid") and os.geteuid() == 0 else None


def _binaries():
    on_path = shutil.which("pg_ctl")
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), key=lambda path: float(path.parts[-3]))
    found = Path(on_path).resolve() if on_path else next(reversed(debian), None)
    return found and found.parent


class PostgresServer:
    """Listens on loopback only. Without `durable` it skips fsync, which only a power cut would notice.

    Its data is deleted at the end, unless it is in the folder `keep_in`.
    """

    def __init__(self, durable=False, keep_in=None):
        self._keep_in = keep_in
        self.port = free_port()
        self.url = f"postgresql://statedeck@127.0.0.1:{self.port}/postgres"
        self._durable = durable
        self._user = unprivileged_user()

    @staticmethod
    def is_installed():
        return _binaries() is not None

    def __enter__(self):
        self._folder = self._keep_in or Path(tempfile.mkdtemp(prefix="statedeck-postgres-"))
        self._folder.mkdir(exist_ok=True)
        if self._user:
            shutil.chown(self._folder, self._user)
        if not (self._folder / "data").exists():
            options = ("-U", "statedeck", "-A", "trust", "-E", "UTF8", "--locale=C", "-N")
            self._run("initdb", "-D", "data", *options)
        self.start()
        return self

    def __exit__(self, *_error):
        if (self._folder / "data" / "postmaster.pid").exists():
            self.stop()
        if not self._keep_in:
            shutil.rmtree(self._folder)

    def start(self, largest_file=None, max_connections=200):
        settings = f"-p {self.port} -h 127.0.0.1 -k '' -c max_connections={max_connections}"
        fsync = f"-c fsync={'on' if self._durable else 'off'}"
        limit = ["prlimit", f"--fsize={largest_file}"] if largest_file else []
        options = f"{settings} {fsync}"
        self._run("pg_ctl", "-D", "data", "-l", "log", "-w", "-o", options, "start", under=limit)

    def stop(self):
        """Stops at once, as a crash would."""
        self._run("pg_ctl", "-D", "data", "-m", "immediate", "-w", "stop")

    def standby(self, folder):
        """A read-only copy that follows this server, to be entered in its turn."""
        standby = PostgresServer(keep_in=folder)
        if self._user:
            shutil.chown(folder, self._user)
        self._run("pg_basebackup", "-d", self.url, "-D", folder / "data", "-R", "-N", "-c", "fast")
        return standby

    def promote(self):
        self._run("pg_ctl", "-D", "data", "-w", "promote")

    def _run(self, program, *arguments, under=()):
        command = [*under, _binaries() / program, *arguments]
        done = subprocess.run(command, cwd=self._folder, user=self._user, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{program} failed:\n{done.stdout}{done.stderr}")


@contextmanager
def fresh_database(admin_url, options=""):
    name = f"statedeck_test_{uuid.uuid4().hex}"
    admin = make_url(admin_url).set(drivername="postgresql")
    with psycopg.connect(admin.render_as_string(hide_password=False), autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} {options}")
        try:
            yield admin.set(database=name).render_as_string(hide_password=False)
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


def set_default(url, setting, value):
    """As an administrator would, for the database's future sessions."""
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("SET default_transaction_read_only = off")
        connection.execute(f"ALTER DATABASE {make_url(url).database} SET {setting} = '{value}'")
