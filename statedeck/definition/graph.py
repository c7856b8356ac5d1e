"""Searches any graph."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)


def reachable(starts: Iterable[Node], neighbours: Callable[[Node], Iterable[Node]]) -> list[Node]:
    """The starts and everything they lead to, nearest first."""
    order = list(dict.fromkeys(starts))
    seen = set(order)
    for name in order:
        for neighbour in neighbours(name):
            if neighbour not in seen:
                seen.add(neighbour)
                order.append(neighbour)
    return order
