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
from statedeck.design.edits.paths import AddEntry, Append, Remove, Rename, Reorder, Set, Write, follow_renames
from statedeck.design.edits.states import (
    AddEvent,
    AddNextState,
    AddState,
    DeleteState,
    Duplicate,
    MoveEvent,
    plain_arrows_into,
)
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
    "AddState",
    "Append",
    "ChangeBody",
    "DeleteState",
    "Duplicate",
    "Edit",
    "Edited",
    "KeepForm",
    "MoveEvent",
    "Remove",
    "RemoveField",
    "Rename",
    "Reorder",
    "RequireField",
    "Set",
    "SetGuard",
    "SwapLimits",
    "Write",
    "apply_edit",
    "follow_renames",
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
    return edit.apply(doc.copy_of(document))
