"""Edits of guards and branches."""

from statedeck.data import JsonObject
from statedeck.design import document as doc
from statedeck.design.conditions import both, guard_name_for, write_condition
from statedeck.design.edits.base import Edit, Edited, Path, changed
from statedeck.design.edits.paths import Append, Remove, Write
from statedeck.design.edits.states import destination


class SetGuard(Edit, frozen=True):
    """Changes a guard's condition or its name. Until it is given a name, its condition is its name."""

    path: Path
    when: str | None = None
    name: str | None = None

    def apply(self, document: JsonObject) -> Edited:
        guard = doc.container(document, self.path)
        old_when, old_name = (
            value if isinstance(value := guard.get(key), str) else "" for key in ("when", "name")
        )
        when = old_when if self.when is None else self.when.strip()
        name = (
            ("" if old_name == guard_name_for(old_when) else old_name)
            if self.name is None
            else self.name.strip()
        )
        if not (name or when):
            return Remove(self.path).apply(document)
        guard["name"] = name or guard_name_for(when)
        Write((*self.path, "when"), when).apply(document)
        return changed(document, "change", self.path)


class AddComparison(Edit, frozen=True):
    """Adds to what the guard at `path` asks. `comparison` is in words, such as "is at most"."""

    path: Path
    field: str
    comparison: str
    value: str = ""

    def apply(self, document: JsonObject) -> Edited:
        added = write_condition(document, self.path, self.field, self.comparison, self.value)
        when = doc.value_at(document, (*self.path, "when"))
        return SetGuard(self.path, both(when if isinstance(when, str) else "", added)).apply(document)


class AddComparisonBranch(Edit, frozen=True):
    """`path` is that of an event, or of a state's onEnter, onDone or `always`."""

    path: Path
    field: str
    comparison: str
    target: str = ""
    value: str = ""

    def apply(self, document: JsonObject) -> Edited:
        when = write_condition(document, doc.branches_of(self.path), self.field, self.comparison, self.value)
        return AddBranch(self.path, when, self.target).apply(document)


class AddBranch(Edit, frozen=True):
    """`path` is as above. With no `target` it stays put, and in `always` it needs no `when`."""

    path: Path
    when: str = ""
    target: str = ""

    def apply(self, document: JsonObject) -> Edited:
        branch: JsonObject = {}
        if self.when.strip():
            branch["guard"] = {"name": guard_name_for(self.when), "when": self.when.strip()}
        if target := destination(document, self.target, self.path):
            branch["targetState"] = target
        return Append(doc.branches_of(self.path), branch).apply(document)
