"""The real `statedeck` command, as a process."""

import os
import queue
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time

STATEDECK = (sys.executable, "-m", "statedeck")


def clean_environment(**extra):
    kept = {
        name: value for name, value in os.environ.items() if name not in ("STATEDECK_DB", "STATEDECK_APP")
    }
    return kept | extra


def eventually(check, seconds=60):
    """The first true result of `check`, for things that another process does in its own time."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"Still false after {seconds} s"
        time.sleep(0.05)
    return result


class Process:
    """Runs until it is stopped. `start` returns once a line of its output matches `ready`."""

    ready = r"is running"

    def __init__(self, folder, *arguments, command=STATEDECK, environment=None):
        self.folder = folder
        self.arguments = [*map(str, arguments)]
        self._command = command
        self._environment = environment or clean_environment()
        self._process = None

    def start(self):
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 - closed with the process.
        self._process = subprocess.Popen(
            [*self._command, *self.arguments],
            cwd=self.folder,
            env=self._environment,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            text=True,
        )
        lines, output = queue.Queue(), self._process.stdout

        def read_output():
            for line in output:
                lines.put(line)
            lines.put(None)

        threading.Thread(target=read_output, daemon=True).start()
        while (line := lines.get(timeout=60)) is not None:
            if match := re.search(self.ready, line):
                return match
        raise AssertionError(f"It ended without starting:\n{self.log()}")

    @property
    def pid(self):
        return self._process.pid

    def log(self):
        """The process shares the file's position, so a seek here would have it overwrite its own log."""
        descriptor = self._errors.fileno()
        return os.pread(descriptor, os.fstat(descriptor).st_size, 0).decode(errors="replace")

    def stop(self, how=signal.SIGTERM):
        self._process.send_signal(how)
        return self._process.wait(timeout=60)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_error):
        self.stop(signal.SIGKILL if self._process.poll() is not None else signal.SIGTERM)
        self._errors.close()


class Server(Process):
    """`statedeck serve` on a free port, which it keeps across a restart. `link` is what it printed."""

    ready = r"(http://[^/\s]+:(\d+))\S*"

    def __init__(self, folder, *options, **how):
        super().__init__(folder, "serve", *options, "--port", 0, **how)

    def start(self):
        match = super().start()
        self.link, self.url, self.arguments[-1] = match[0], match[1], match[2]
        return match
