"""Runs a function in a process of its own, which fails if it takes too much memory or processor time."""

import resource
from concurrent.futures import ProcessPoolExecutor

from statedeck.limits import MEGABYTE
from tests.support.forks import FORKS


def capped(function, *arguments, seconds, megabytes):
    """The seconds are the processor's, which a busy machine does not use up."""
    with ProcessPoolExecutor(1, FORKS, _cap, (seconds, megabytes * MEGABYTE)) as pool:
        return pool.submit(function, *arguments).result()


def _cap(seconds, size):
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
    resource.setrlimit(resource.RLIMIT_DATA, (size, size))
