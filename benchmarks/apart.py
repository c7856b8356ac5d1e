"""Keeps each side in a process of its own, and paused while it is another's turn.

Django and DBOS have global settings, and background threads that poll would take the next side's time.
"""

import multiprocessing
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any

import psutil

_side: Any = None


@contextmanager
def taking_its_turn(process: psutil.Process) -> Iterator[None]:
    process.resume()
    try:
        yield
    finally:
        process.suspend()


@contextmanager
def apart(make_side: Callable[[str], object], url: str) -> Iterator[Callable[..., Any]]:
    """Gives `call(function, *arguments)`, which runs `function(side, *arguments)` in that process."""

    def call(function: Callable[..., Any], *arguments: object) -> Any:
        with taking_its_turn(process):
            return pool.submit(_call, function, *arguments).result()

    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        process = psutil.Process(pool.submit(os.getpid).result())
        try:
            pool.submit(_make, make_side, url).result()
            process.suspend()
            yield call
        finally:
            process.kill()


def _make(make_side: Callable[[str], object], url: str) -> None:
    global _side
    _side = make_side(url)


def _call(function: Callable[..., Any], *arguments: object) -> Any:
    return function(_side, *arguments)
