"""Finds branches that no data can lead to. It says nothing where it cannot be sure."""

import ast
import math
from collections.abc import Iterator, Sequence

from statedeck.data import encode
from statedeck.definition.expressions import without_data
from statedeck.definition.model import Branch, HandlerRef
from statedeck.text import quote

# A number, and -1, 0 or 1 for just below it, exactly it or just above it.
_Bound = tuple[float, int]
_Range = tuple[_Bound, _Bound]
_LOWEST, _HIGHEST = (-math.inf, 0), (math.inf, 0)
# Ranges are compared in pairs, so a very long list is compared only with its first few.
_MOST_RANGES = 50


def dead_branches(branches: Sequence[Branch]) -> Iterator[tuple[int, str]]:
    """The index of each, and the reason."""
    always: str | None = None
    asked: dict[object, str] = {}
    ranges: dict[str, list[tuple[_Range, str]]] = {}
    for index, branch in enumerate(branches):
        if always:
            yield index, f"{always} comes first and is always true"
            continue
        if (guard := branch.guard) is None:
            always = "a branch with no guard"
            continue
        name, question = quote(guard.name), _question(guard)
        if guard.when is not None and guard.when.is_constant:
            if guard.when.verdict(without_data()):
                always = name
            else:
                yield index, f"{name} is always false"
        elif question in asked:
            yield index, f"{asked[question]} comes first and asks the same"
        elif guard.when is not None and (comparison := _comparison(guard.when.tree)):
            operand, (low, high) = comparison
            earlier = ranges.setdefault(operand, [])
            if wider := next((by for (start, end), by in earlier if start <= low and high <= end), None):
                yield index, f"{wider} comes first and is true whenever {name} is"
            elif len(earlier) < _MOST_RANGES:
                earlier.append(((low, high), name))
        asked.setdefault(question, name)


def is_always_true(branch: Branch) -> bool:
    if branch.guard is None:
        return True
    when = branch.guard.when
    return when is not None and when.is_constant and when.verdict(without_data())


def _question(guard: HandlerRef) -> object:
    return (guard.name, encode(guard.metadata)) if guard.when is None else ast.dump(guard.when.tree)


def _comparison(tree: ast.expr) -> tuple[str, _Range] | None:
    """For `x > 5` and the like, what is compared and the numbers that pass."""
    match tree:
        case ast.Compare(left=left, ops=[op], comparators=[ast.Constant(value=int() | float() as number)]):
            passing: dict[type[ast.AST], _Range] = {
                ast.Lt: (_LOWEST, (number, -1)),
                ast.LtE: (_LOWEST, (number, 0)),
                ast.Eq: ((number, 0), (number, 0)),
                ast.GtE: ((number, 0), _HIGHEST),
                ast.Gt: ((number, 1), _HIGHEST),
            }
            if type(op) in passing:
                return ast.dump(left), passing[type(op)]
    return None
