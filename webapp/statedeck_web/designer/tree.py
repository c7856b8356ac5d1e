"""A draft's document as nodes that a template can walk without fear, whatever shape the document has."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from statedeck.definition import Finding, ValidationResult
from statedeck.design import Fix, fixes_for
from statedeck.design import document as doc
from statedeck.design.values import Kind, as_typed
from statedeck.text import Location, format_path

# More than this many helps nobody, and each costs a row with buttons.
MOST_PROBLEMS = 200


class Problem(NamedTuple):
    finding: Finding
    is_error: bool
    fixes: list[Fix]

    @property
    def place(self) -> str:
        at = self.finding.location
        return doc.describe_place(at) if at else ""

    @property
    def key(self) -> str:
        """The rest of its path, below what `place` names."""
        at = self.finding.location
        return format_path(at[len(doc.step_of(at)) :])


def problems_of(result: ValidationResult, document: Any) -> list[Problem]:
    """`document` is None where it cannot be edited, and then no fix is offered."""
    found = [(each, True) for each in result.errors] + [(each, False) for each in result.warnings]
    return [
        Problem(finding, is_error, [] if document is None else fixes_for(finding, document))
        for finding, is_error in found[:MOST_PROBLEMS]
    ]


@dataclass(frozen=True)
class Node:
    """`id` holds no name, only positions, so that an element keeps its focus through a rename."""

    document: Any
    path: Location
    id: str
    all_problems: Mapping[Location, list[Problem]]

    @classmethod
    def root(cls, document: Any, problems: list[Problem]) -> "Node":
        by_place = defaultdict(list)
        for problem in problems:
            by_place[problem.finding.location].append(problem)
        return cls(document, (), "workflow", by_place)

    def at(self, path: Location, element_id: str) -> "Node":
        return Node(self.document, path, element_id, self.all_problems)

    def __getitem__(self, key: str) -> "Node":
        return self.at((*self.path, key), f"{self.id}-{key}")

    def __bool__(self) -> bool:
        return doc.exists(self.document, self.path)

    def __iter__(self) -> Iterator["Node"]:
        """An object's members, or a list's items."""
        keys = [*doc.members(self.document, self.path), *range(len(doc.items(self.document, self.path)))]
        return (self.at((*self.path, key), f"{self.id}-{index}") for index, key in enumerate(keys))

    def selected(self, selection: Location, element_id: str) -> "Node":
        return self.at(doc.resolve(self.document, selection), element_id)

    @property
    def short_path(self) -> Location:
        return doc.short(self.path)

    @property
    def key(self) -> str | int:
        return self.path[-1]

    @property
    def value(self) -> Any:
        return doc.value_at(self.document, self.path)

    @property
    def problems(self) -> list[Problem]:
        return self.all_problems.get(self.path, [])

    @property
    def problems_within(self) -> list[Problem]:
        """Its own, and those of everything inside it."""
        depth = len(self.path)
        return [each for at, found in self.all_problems.items() if at[:depth] == self.path for each in found]

    def text(self, kind: Kind = "text") -> str:
        return as_typed(self.value, kind) if self else ""

    def line(self, kind: Kind = "text") -> str:
        """For a one-line field, which would drop line breaks and so join the words around them."""
        return re.sub(r"[\r\n]+", " ", self.text(kind))

    def edit(self, op: str, **fields: Any) -> str:
        """An edit of this node, for the browser to complete with what is typed."""
        return json.dumps({"op": op, "path": self.short_path, **fields})
