"""Where an event's subject can be read after the event itself, in a document that need not be valid."""

from collections.abc import Iterator
from itertools import takewhile

from statedeck.data import JsonObject
from statedeck.definition.graph import reachable
from statedeck.definition.model import ALWAYS, ON_DONE, ON_ENTER, ON_EXIT
from statedeck.design import document as doc
from statedeck.design import family
from statedeck.text import Location


class SubjectPaths:
    def __init__(self, document: JsonObject) -> None:
        self._document = document
        self._places = doc.state_places(document)
        self._exits = [(*at, ON_EXIT) for at in self._places.values() if doc.exists(document, (*at, ON_EXIT))]

    def readers_after(self, event: Location) -> set[Location]:
        """The steps that it may set off, and the timeouts that it may start."""
        entered = [self._places[name] for name in reachable(self._destinations(event), self._following)]
        steps = {step for state in entered for step in self._steps_on_entering(state)}
        steps |= {(*state, ALWAYS) for state in doc.ancestors_of(event)}
        timeouts = {
            (*state, "events", name, "timeout")
            for state in entered
            for name in doc.members(self._document, (*state, "events"))
        }
        return steps | timeouts | {each for step in (event, *steps) for each in self._exits_by(step)}

    def _targets(self, step: Location) -> list[Location]:
        names = (name for _, name in doc.destinations_of(self._document, step))
        return [self._places[name] for name in names if name in self._places]

    def _destinations(self, step: Location) -> list[str]:
        """Its targets, and the parents that are entered on the way to them."""
        targets = self._targets(step)
        around = (each for target in targets for each in doc.ancestors_of(target) if not _holds(each, step))
        return [str(each[-1]) for each in (*targets, *around)]

    def _steps_on_entering(self, state: Location) -> list[Location]:
        steps = [(*state, ON_ENTER), (*state, ALWAYS)]
        if state[2:] and doc.value_at(self._document, (*state, "final")):
            parent, *around = doc.ancestors_of(state)
            parallels = takewhile(lambda each: family.is_parallel(self._document, each), around)
            steps += [(*each, ON_DONE) for each in (parent, *parallels)]
        return steps

    def _following(self, name: str) -> list[str]:
        at = self._places[name]
        inside = family.children_of(self._document, at)
        if not family.is_parallel(self._document, at):
            inside = [*family.initial_of(self._document, at)] or inside[:1]
        onward = (each for step in self._steps_on_entering(at) for each in self._destinations(step))
        return [each for each in (*inside, *onward) if each in self._places]

    def _exits_by(self, step: Location) -> Iterator[Location]:
        """Those of the outermost state that it leaves, and of all that is inside that."""
        for target in self._targets(step) if self._exits else ():
            left = [each for each in doc.ancestors_of(step) if not _holds(each, target)]
            outermost = left[-1] if left else doc.state_of(step)
            yield from (each for each in self._exits if _holds(outermost, each))


def _holds(state: Location, at: Location) -> bool:
    return at[: len(state)] == state
