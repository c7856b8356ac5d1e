"""Runs Graphviz in helper processes.

Graphviz holds the GIL, leaks a little and cannot be interrupted, so it is kept out of the server: a helper
is killed at its time limit and replaced after a number of jobs.
"""

import atexit
import contextlib
import importlib.util
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from time import monotonic

from statedeck.errors import WorkflowError

_HELPERS = 3
_JOBS_PER_HELPER = 300
_START_SECONDS = 60.0  # The first start on a machine indexes its fonts.


class LayoutError(WorkflowError):
    """Graphviz failed, or did not finish in time."""

    http_status = 422


def _font_folder() -> Path:
    root = Path(__file__).parents[2]
    installed = root / "statedeck_web" / "static"
    return (installed if installed.is_dir() else root / "static") / "vendor" / "inter"


def _python() -> str:
    """This Python's program. Embedded, as in uWSGI or mod_wsgi, `sys.executable` names something else."""
    versioned = f"python{sys.version_info.major}.{sys.version_info.minor}"
    for prefix in map(Path, (sys.exec_prefix, sys.base_exec_prefix)):
        for program in (f"bin/{versioned}", "bin/python3", "Scripts/python.exe", "python.exe"):
            if (prefix / program).is_file():
                return str(prefix / program)
    return shutil.which(versioned) or sys.executable


def _library_folder() -> str:
    """Where pygraphviz is. A server that embeds Python may have put it on the path by its own settings."""
    found = importlib.util.find_spec("pygraphviz")
    return str(Path(found.origin).parents[1]) if found and found.origin else os.devnull


class _Helper:
    def __init__(self) -> None:
        script = Path(__file__).with_name("layout_process.py")
        self.jobs = 0
        self._process = subprocess.Popen(
            [_python(), "-P", script, _font_folder(), _library_folder()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        if self.ask(b"", _START_SECONDS) is None:
            raise WorkflowError('Graphviz did not start. Check that `python -c "import pygraphviz"` works.')

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, request: bytes, seconds: float) -> bytes | None:
        """The answer; or None, and then this helper has been stopped."""
        requests, answers = self._process.stdin, self._process.stdout
        assert requests is not None and answers is not None
        time_limit = threading.Timer(seconds, self._process.kill)
        time_limit.daemon = True
        time_limit.start()
        try:
            with contextlib.suppress(OSError, ValueError):
                requests.write(request)
                requests.flush()
                length = int(answers.readline())
                if len(answer := answers.read(length)) == length:
                    return answer
        finally:
            time_limit.cancel()
        self.stop()
        return None

    def stop(self) -> None:
        self._process.kill()
        with contextlib.suppress(OSError), self._process:
            pass  # Leaving the block closes the pipes and reaps the process.


_idle: list[_Helper] = []
_slots = threading.BoundedSemaphore(_HELPERS)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)  # Their pipes are the parent's.


@atexit.register
def _stop_helpers() -> None:
    while _idle:
        _idle.pop().stop()


def _take_helper() -> _Helper:
    with contextlib.suppress(IndexError):
        while not (helper := _idle.pop()).is_alive:
            helper.stop()
        return helper
    return _Helper()


@contextlib.contextmanager
def graphviz_for(seconds: float) -> Iterator[Callable[[str, str], bytes]]:
    """Gives a function that turns DOT into a file of some format. All its calls share the time limit."""

    def run(dot: str, file_format: str) -> bytes:
        source = dot.encode()
        request = b"%b %d\n%b" % (file_format.encode(), len(source), source)
        if (drawn := helper.ask(request, deadline - monotonic())) is None:
            raise LayoutError(
                f"This diagram could not be laid out within the limit of {seconds:g} s. "
                "Export it as DOT or Mermaid instead."
            )
        return drawn

    with _slots:
        helper = _take_helper()
        deadline = monotonic() + seconds
        try:
            yield run
        finally:
            helper.jobs += 1
            if helper.is_alive and helper.jobs < _JOBS_PER_HELPER:
                _idle.append(helper)
            else:
                helper.stop()


def run_graphviz(dot: str, file_format: str, seconds: float) -> bytes:
    with graphviz_for(seconds) as run:
        return run(dot, file_format)
