"""Walks the chains of states that are left without an event."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from statedeck.formats.chart import Node


class Chains(NamedTuple):
    # Without the ways out of these states, no chain would loop.
    closing_a_loop: list[Node]
    # How many states the longest chain from each state passes through.
    lengths: dict[Node, int]


def follow_chains(successors: Mapping[Node, Sequence[Node]]) -> Chains:
    """A depth-first walk with its own stack, as a chain can be longer than Python may recurse."""
    chains = Chains([], {})
    for start in successors:
        path = {} if start in chains.lengths else {start: iter(successors[start])}
        while path:
            node = next(reversed(path))
            following = next(path[node], None)
            if following is None or following in path:
                chains.closing_a_loop.extend([node] if following else [])
                chains.lengths[node] = 1 + max(
                    (chains.lengths.get(n, 0) for n in successors[node]), default=0
                )
                del path[node]
            elif following in successors and following not in chains.lengths:
                path[following] = iter(successors[following])
    return chains
