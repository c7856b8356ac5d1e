"""The edits that the designer makes. Each is small, and touches nothing but what it names.

An edit may leave the document invalid: findings say so, and the next edit or an undo mends it. It is refused
only if it cannot be carried out, or would overwrite something.
"""

from typing import Any, Union

import msgspec

from statedeck.design import document as doc
from statedeck.design.edits.base import Edit, Edited
from statedeck.design.edits.commands import AddCommand, ChangeBody
from statedeck.design.edits.forms import AddField, KeepForm, RemoveField, RequireField, SwapLimits
from statedeck.design.edits.guards import AddBranch, AddComparison, AddComparisonBranch, SetGuard
from statedeck.design.edits.paths import AddEntry, Append, Remove, Rename, Reorder, Set, Write
from statedeck.design.edits.states import (
    AddEvent,
    AddNextState,
    AddState,
    AddTarget,
    DeleteState,
    Duplicate,
    MoveEvent,
    home_beside,
    plain_arrows_into,
)
from statedeck.design.edits.timers import AddTimer, SetDeadline
from statedeck.design.edits.tree import AddRegion, Group, MakeInitial, MoveState, SetKind, Ungroup
from statedeck.errors import InvalidArgumentError
from statedeck.text import describe_type

__all__ = [
    "AddBranch",
    "AddCommand",
    "AddComparison",
    "AddComparisonBranch",
    "AddEntry",
    "AddEvent",
    "AddField",
    "AddNextState",
    "AddRegion",
    "AddState",
    "AddTarget",
    "AddTimer",
    "Append",
    "ChangeBody",
    "DeleteState",
    "Duplicate",
    "Edit",
    "Edited",
    "Group",
    "KeepForm",
    "MakeInitial",
    "MoveEvent",
    "MoveState",
    "Remove",
    "RemoveField",
    "Rename",
    "Reorder",
    "RequireField",
    "Set",
    "SetDeadline",
    "SetGuard",
    "SetKind",
    "SwapLimits",
    "Ungroup",
    "Write",
    "apply_edit",
    "home_beside",
    "parse_edit",
    "plain_arrows_into",
]

AnyEdit: Any = Union[tuple(Edit.__subclasses__())]  # noqa: UP007 - `|` cannot join a tuple.


def parse_edit(given: object) -> Edit:
    try:
        edit: Edit = msgspec.convert(given, AnyEdit)
    except msgspec.ValidationError as error:
        raise InvalidArgumentError(f"This is not an edit. {error}.") from error
    return edit


def apply_edit(document: Any, edit: Edit) -> Edited:
    if not isinstance(document, dict):
        raise InvalidArgumentError(f"The definition is {describe_type(document)}. Fix it in the source.")
    if path := getattr(edit, "path", None):
        edit = msgspec.structs.replace(edit, path=doc.resolve(document, path))
    return edit.apply(doc.copy_of(document))
