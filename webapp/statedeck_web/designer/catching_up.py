"""What a page is told when the draft was changed elsewhere after the page last saw it."""

from typing import NamedTuple

from statedeck.data import JsonObject
from statedeck.design.matching import moves_between
from statedeck.operations.authoring.draft_steps import read_draft
from statedeck.operations.authoring.drafts import TYPING, Draft, Drafts
from statedeck.operations.authoring.versions import stored_version
from statedeck.text import Location
from statedeck_web.access import caller
from statedeck_web.mount import current_runtime


class CatchUp(NamedTuple):
    # Who else made the changes. It is empty if they came from another tab of the viewer's.
    authors: list[str]
    changes: list[str]
    # With these, input that is still on its way goes to the part that it was typed for.
    moves: list[JsonObject]

    def follow(self, path: Location) -> Location:
        for move in self.moves:
            old = move["path"]
            if move["op"] == "rename" and path[: len(old)] == old:
                path = (*old[:-1], move["name"], *path[len(old) :])
        return path


def catch_up(seen: Draft | None, found: Draft, expected: str | None, shown: Draft) -> CatchUp | None:
    """The page had `seen` one draft, and its request `found` another.

    With its own change it `expected` one text, if that is known, and it will be `shown` another.
    """
    if seen and seen.text == found.text:
        return None
    moves = [] if expected is None else moves_between(read_draft(expected).data, shown.source.data)
    if found.updated_at is None:
        stored = stored_version(current_runtime(), found.name or "", found.base_version or 0)
        return CatchUp([stored.registered_by], [f"publish v{stored.version}"], moves) if stored else None
    steps = Drafts(current_runtime()).steps_since(seen, found) if seen else []
    changes = ["edit the source" if step.label == TYPING else step.label for step in steps]
    authors = [step.author for step in steps]
    if seen is None or seen.position > found.position:
        changes, authors = [f"undo {change}" for change in reversed(changes)], [found.updated_by]
    others = [author for author in dict.fromkeys(authors) if author and author != caller().name]
    return CatchUp(others, list(dict.fromkeys(changes)), moves)
