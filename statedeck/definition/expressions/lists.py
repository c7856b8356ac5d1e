"""Functions over a list of objects, such as the children that a join gets as its subject.

Each takes a path such as 'context.total', and makes one pass over the list, which it pays for.
"""

from collections.abc import Iterator
from typing import Any

from statedeck.definition.expressions.values import Budget, Fault, admit, equal
from statedeck.text import describe_type, quote


def pluck(budget: Budget, items: Any, path: str, *default: Any) -> list[Any]:
    return list(_values_at(budget, items, path, "pluck", default))


def where(budget: Budget, items: Any, path: str, wanted: Any) -> list[Any]:
    return _matching(budget, items, path, wanted, "where")


def count(budget: Budget, items: Any, path: str, wanted: Any) -> int:
    return len(_matching(budget, items, path, wanted, "count"))


def _matching(budget: Budget, items: Any, path: str, wanted: Any, user: str) -> list[Any]:
    values = _values_at(budget, items, path, user)
    return [items[index] for index, value in enumerate(values) if equal(value, wanted, budget)]


def _values_at(
    budget: Budget, items: Any, path: str, user: str, default: tuple[Any, ...] = ()
) -> Iterator[Any]:
    if not isinstance(items, list):
        raise Fault(f"{user} needs a list, not {describe_type(items)}.")
    keys = path.split(".")
    budget.spend(len(items) * len(keys))
    for index, value in enumerate(items):
        for key in keys:
            if isinstance(value, dict) and key in value:
                value = value[key]
            elif default:
                value = default[0]
                break
            else:
                raise Fault(f"Item {index} of the list given to {user} has no key {quote(path)}.")
        yield admit(value)
