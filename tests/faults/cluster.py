"""Processes that run `statedeck serve` and `statedeck worker`."""

import os
import re
import signal
import tempfile
from pathlib import Path

from statedeck.cli import main
from tests.support.forks import FORKS
from tests.support.server import eventually

WEB = ("serve", "--no-auth", "--no-worker", "--port", "0")
WORKER = ("worker", "--concurrency", "8")


def _run_command(command, url, output):
    descriptor = os.open(output, os.O_WRONLY | os.O_APPEND)
    os.dup2(descriptor, 1)
    os.dup2(descriptor, 2)
    os.environ["STATEDECK_DB"] = url
    main([*command, "--app", "tests.faults.app:runtime"])


class _Member:
    """Forked, since a new interpreter for each kill would take most of the run's time."""

    def __init__(self, command, url):
        self.command = command
        self._output = tempfile.NamedTemporaryFile()  # noqa: SIM115 - closed with the process.
        self._process = FORKS.Process(target=_run_command, args=(command, url, self._output.name))
        self._process.start()
        self.url = None

    def log(self):
        return Path(self._output.name).read_text(errors="replace")

    def wait_until_running(self):
        def has_started():
            assert self._process.is_alive(), f"It ended without starting:\n{self.log()}"
            return re.search(r"is running(?: at (\S+)|\.)\n", self.log())

        self.url = eventually(has_started, seconds=120)[1]

    def kill(self):
        """Whether it was still alive, and its log."""
        self._process.kill()
        self._process.join()
        with self._output:
            return self._process.exitcode == -signal.SIGKILL, self.log()


class Cluster:
    """Two web processes and two workers. One that is killed is replaced, on a new port."""

    def __init__(self, url):
        self._url = url
        self._members = []
        self.logs = []

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        self.logs += [member.kill()[1] for member in self._members]

    def urls(self):
        return [member.url for member in self.running(WEB) if member.url]

    def running(self, command):
        return [member for member in list(self._members) if member.command == command]

    def kill(self, member):
        self._members.remove(member)
        was_alive, log = member.kill()
        self.logs.append(log)
        assert was_alive, f"A process had died by itself:\n{log}"

    def replenish(self):
        """All start at once, so on a new database they also race to make its tables."""
        for command in (WEB, WORKER):
            self._members += [_Member(command, self._url) for _ in range(2 - len(self.running(command)))]
        for member in self._members:
            member.wait_until_running()
