"""The usual expressions of a timeout's `at`, as a few plain values: business days, and a time of day."""

import ast
from typing import Any, NamedTuple

from statedeck import limits
from statedeck.definition.expressions import Fault
from statedeck.definition.expressions.syntax import one_line, read_tree


class Deadline(NamedTuple):
    """With no `days` it is the next time that the clock shows `time`. With no `time`, the clock stays."""

    days: int | None = None
    country: str = "US"
    time: str = ""
    zone: str = "UTC"

    @property
    def expression(self) -> str:
        def at(day: str, time: str = self.time) -> str:
            return f"at_time({day}, {time!r}, {self.zone!r})"

        if self.days is None:
            # Counted from noon, a day later is tomorrow even when the clocks change.
            tomorrow = f"add_days({at('now', '12:00')}, 1)"
            return f"{at('now')} if seconds_between(now, {at('now')}) > 0 else {at(tomorrow)}"
        day = f"add_business_days(now, {self.days}, {self.country!r}, {self.zone!r})"
        return at(day) if self.time else day

    def __str__(self) -> str:
        at = f"at {self.time} {self.zone}" if self.time else ""
        if self.days is None:
            return at
        return f"after {self.days} business day{'s' * (self.days != 1)} ({self.country}) {at}".rstrip()


def read_deadline(text: Any) -> Deadline | None:
    """None unless the text is just what a Deadline would write, but for its spacing and quotes."""
    if not isinstance(text, str) or "now" not in text or len(text) > limits.EXPRESSION_LENGTH:
        return None
    try:
        tree = read_tree(one_line(text))
        found = _deadline_in(tree.body if isinstance(tree, ast.IfExp) else tree)
        return found if found and ast.dump(read_tree(found.expression)) == ast.dump(tree) else None
    except (Fault, RecursionError):
        return None


def _deadline_in(node: ast.expr) -> Deadline | None:
    match node:
        case ast.Call(
            ast.Name("add_business_days"),
            [_, ast.Constant(int(days)), ast.Constant(str(country)), ast.Constant(str(zone))],
        ):
            return Deadline(days, country, zone=zone)
        case ast.Call(ast.Name("at_time"), [day, ast.Constant(str(time)), ast.Constant(str(zone))]):
            return (_deadline_in(day) or Deadline())._replace(time=time, zone=zone)
    return None
