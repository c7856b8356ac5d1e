"""A throwaway PgBouncer in transaction mode, with no setting that Statedeck could depend on."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import make_url

from tests.support.postgres import free_port, unprivileged_user
from tests.support.server import eventually

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")


@contextmanager
def pgbouncer(database_url, pool_size=20):
    """Gives the URL that reaches the database through it."""
    url, port = make_url(database_url), free_port()
    with tempfile.TemporaryDirectory(prefix="statedeck-pgbouncer-") as name:
        folder = Path(name)
        if user := unprivileged_user():
            shutil.chown(folder, user)
        (folder / "users").write_text(f'"{url.username}" "{url.password or ""}"\n')
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host={url.host} port={url.port or 5432}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = trust\nauth_file = users\nlogfile = log\n"
            f"pool_mode = transaction\ndefault_pool_size = {pool_size}\n"
        )
        with subprocess.Popen([PGBOUNCER, "--quiet", "pgbouncer.ini"], cwd=folder, user=user) as process:
            try:
                eventually(lambda: _is_listening(port))
                yield url.set(host="127.0.0.1", port=port).render_as_string(hide_password=False)
            finally:
                process.kill()


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
