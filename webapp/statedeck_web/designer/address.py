"""The designer's URL, which holds the draft, the tab and what is selected."""

from dataclasses import dataclass
from typing import Any, Literal

from flask import Response, abort, request
from msgspec import Struct

from statedeck.design.document import events_of, owner_of, short
from statedeck.errors import WorkflowError
from statedeck.operations.authoring.draft_records import check_owner
from statedeck.operations.authoring.drafts import Draft, Drafts
from statedeck.text import Location
from statedeck_web.access import caller
from statedeck_web.mount import current_runtime, link
from statedeck_web.parsing import read_query

Tab = Literal["design", "source", "simulate", "table", "review"]
_VIEW_CHOICES = ("direction", "commands", "unfold", "collapsed")


class _Query(Struct):
    tab: Tab = "design"
    state: str | None = None
    event: str | None = None
    # A draft is not stored until it is changed. Until then, one of these says what it starts from.
    of: str | None = None
    example: bool = False


def open_draft(draft_id: str) -> Draft:
    """To read. It may be anyone's, and may have been published or discarded."""
    drafts, query = Drafts(current_runtime()), read_query(_Query, known_only=True)
    if query.of is not None:
        return drafts.find(draft_id) or drafts.of_workflow(query.of, caller().name)
    if query.example:
        return drafts.find(draft_id) or drafts.from_example(draft_id, caller().name)
    return drafts.get(draft_id, may_have_ended=True)


def open_own_draft(draft_id: str) -> Draft:
    """To change. If it is refused, the page is told what it can offer instead."""
    draft = open_draft(draft_id)
    try:
        check_owner(draft, caller().name)
    except WorkflowError as error:
        offers = "copy" if draft.ending else "copy take-over"
        abort(Response(str(error), 409, {"X-Draft-Offers": offers}, mimetype="text/plain"))
    return draft


@dataclass(frozen=True)
class Address:
    draft: Draft
    tab: Tab
    # A short path, which stays true when a state moves.
    selection: Location
    # Until it is stored, the draft of a workflow is at /workflows/{name}/design.
    goes_by_name: bool

    @classmethod
    def of(cls, draft: Draft, selection: Location | None = None) -> "Address":
        query = read_query(_Query, known_only=True)
        if selection is None and query.event is not None:
            selection = (*events_of(query.state), query.event)
        elif selection is None:
            selection = () if query.state is None else ("states", query.state)
        return cls(draft, query.tab, short(selection), draft.updated_at is None and not query.example)

    def _values(self, changes: dict[str, Any]) -> dict[str, Any]:
        at = short(owner_of(changes.pop("at", self.selection)))
        values: dict[str, Any] = {name: request.args.get(name) or None for name in _VIEW_CHOICES}
        values |= {
            "tab": self.tab,
            "state": str(at[1]) if at[:1] == ("states",) else None,
            "event": str(at[-1]) if at[-2:-1] == ("events",) else None,
        }
        values |= changes
        return values | {"tab": None if values["tab"] == "design" else values["tab"]}

    def shown(self) -> str:
        """For the address bar."""
        if self.goes_by_name:
            return link("designer.of_workflow", name=self.draft.name, **self._values({}))
        return self.page()

    def page(self, **changes: Any) -> str:
        """This very draft, with `at` selected, on another `tab`, or drawn another way."""
        return self.action("designer.of_draft", **changes)

    def action(self, endpoint: str, **changes: Any) -> str:
        origin = {"of": self.draft.name} if self.goes_by_name else {"example": 1}
        start = origin if self.draft.updated_at is None else {}
        return link(endpoint, draft_id=self.draft.id, **start, **self._values(changes))
