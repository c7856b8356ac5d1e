"""A `contextmanager` for blocks that run application code.

The standard one assigns to the `__traceback__` of an exception that passes through it. A frozen dataclass
refuses that, and the caller would get FrozenInstanceError instead of the handler's own exception.
"""

import functools
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager
from types import TracebackType
from typing import Any, Generic, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


class _Block(Generic[T]):
    __slots__ = ("_steps",)

    def __init__(self, steps: Any) -> None:
        self._steps: Generator[T, None, None] = steps

    def __enter__(self) -> T:
        return next(self._steps)

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        if error is None:
            next(self._steps, None)
            return
        try:
            self._steps.throw(error)
        except BaseException as raised:
            # A generator turns a StopIteration that passes through it into a RuntimeError.
            was_turned = isinstance(error, StopIteration) and type(raised) is RuntimeError
            if (raised.__cause__ if was_turned else raised) is not error:
                raise
            error.with_traceback(traceback)


def block(function: Callable[P, Iterator[T]]) -> Callable[P, AbstractContextManager[T]]:
    """The generator must yield once. It may replace an exception, but cannot swallow one."""

    @functools.wraps(function)
    def open_block(*args: P.args, **kwargs: P.kwargs) -> _Block[T]:
        return _Block(function(*args, **kwargs))

    return open_block
