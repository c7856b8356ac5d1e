"""Checks how states nest, and each mention of a state against the tree."""

from typing import Any

from statedeck.data import JsonObject
from statedeck.definition.built_in_shape import BuiltInCheck
from statedeck.definition.data_flow.rewriting import with_state_renamed
from statedeck.definition.expressions import Expression
from statedeck.definition.model import ALWAYS, ON_DONE
from statedeck.definition.outline import Outline, Spot, clashes
from statedeck.findings import Finding
from statedeck.text import Location, format_path, quote

HISTORY_KINDS = ("shallow", "deep")


class TreeCheck(BuiltInCheck):
    _outline: Outline

    def _spot(self, at: Location) -> Spot | None:
        """Of the state that is written here, unless its name is faulty or taken."""
        spot = self._outline.get(str(at[-1]))
        return spot if spot and spot.at == at else None

    def _check_unique(self, at: Location) -> None:
        if (first := self._outline.get(str(at[-1]))) and first.at != at:
            message = (
                f"There is already a state named {quote(at[-1])}, at {format_path(first.at)}. Names are "
                f"unique across the workflow, so rename one, as in {quote('.'.join(map(str, at[-3::2])))}."
            )
            self._report(at, message, "duplicate-state")

    def _check_nesting(self, state: JsonObject, sound: JsonObject, spot: Spot) -> None:
        """Takes from `sound` each key that means nothing on a state of this kind."""

        def refuse(key: str, message: str) -> None:
            if sound.pop(key, None) is not None:
                self._report((*spot.at, key), message, "misplaced-key")

        name, children = quote(spot.at[-1]), state.get("states")
        if spot.is_parent:
            if sound.get("final"):
                refuse("final", f"A final state has no children. Make one of the children of {name} final.")
        elif children:
            if isinstance(children, dict) and all(map(_is_history, children.values())):
                message = f"{name} has only history states, which have nowhere to lead. Add a state to it."
                self._report((*spot.at, "states"), message)
            for key in ("states", "parallel", "initialState", ON_DONE):
                sound.pop(key, None)
        else:
            childless = f'but {name} has no children. Give it "states", or remove this.'
            if sound.get("parallel"):
                refuse("parallel", f"The children of a parallel state are its regions, {childless}")
            refuse(ON_DONE, f"onDone is taken when a final child is reached, {childless}")
            refuse("initialState", f"This says which child is entered first, {childless}")
        if sound.get("final") and not spot.ancestors and (state.get("events") or state.get(ALWAYS)):
            message = 'A top-level state ends the instance only if it has no "events" and no "always".'
            refuse("final", f"{message} Remove those, or this.")

    def _history(self, kind: Any, at: Location) -> str:
        if kind in HISTORY_KINDS:
            return str(kind)
        message = 'A history is "shallow", to return to the last child, or "deep", to the last leaves.'
        self._unknown(at, "unknown-value", message, str(kind), HISTORY_KINDS)
        return HISTORY_KINDS[0]

    def _state_reference(self, name: Any, at: Location, within: str | None = None) -> str | None:
        if not self._is(str, "the name of a state", name, at):
            return None
        if (spot := self._outline.get(name)) is None:
            self._unknown(at, "unknown-state", f"{quote(name)} is not a state.", name, self._outline)
        elif spot.is_sound and within is not None and within not in spot.ancestors:
            inside = [each for each, other in self._outline.items() if other.ancestors[:1] == (within,)]
            first = next(each for each in inside if not self._outline[each].is_history)
            message = f"{quote(name)} is not inside {quote(within)}. Name a state that is, such as"
            self._report(at, f"{message} {quote(first)}.", "outside-parent")
        elif spot.is_sound:
            return str(name)
        return None

    def _targets(self, written: Any, at: Location, within: str | None = None) -> str | list[str] | None:
        """One state, or a list of states that can be active together."""
        if not isinstance(written, list):
            return self._state_reference(written, at, within)
        if not written:
            self._report(at, "This list is empty. Name a state, or one in each of several regions.")
        known = [(n, name) for n, name in enumerate(written) if self._state_reference(name, (*at, n), within)]
        sound = dict(known)
        for index, why in clashes(self._outline, list(sound.values())):
            self._report((*at, known[index][0]), why, "clashing-targets")
            del sound[known[index][0]]
        return list(sound.values()) or None

    def _initial_states(self, written: Any, at: Location) -> str | list[str] | None:
        spot = self._spot(at[:-1])
        return self._targets(written, at, str(at[-2]) if spot and spot.is_parent else None)

    def _history_targets(self, written: Any, at: Location) -> str | list[str] | None:
        """They lead further into the parent, so that history states cannot lead round in a circle."""
        spot = self._spot(at[:-1])
        if spot is None or not spot.is_sound:
            return None
        sound = self._targets(written, at, spot.ancestors[0])
        for name in [sound] if isinstance(sound, str) else sound or ():
            if self._outline[name].is_history and self._outline[name].ancestors == spot.ancestors:
                message = f"{quote(name)} is a history of the same parent, so it remembers nothing either."
                self._report(at, f"{message} Name a state that can be active.")
                return None
        return sound

    def _check_states_in(self, expression: Expression, written: str, at: Location) -> None:
        for name in expression.states:
            if (spot := self._outline.get(name)) is None:
                near, advice = self._nearest(name, self._outline)
                meant = near and with_state_renamed(written, name, near, written != expression.text)
                message = f"active() is asked about {quote(name)}, which is not a state.{advice}"
                self._add(Finding(at, message, code="unknown-field", suggestion=meant))
            elif spot.is_history:
                message = f"{quote(name)} is a history state, which is never active."
                self._report(at, f"{message} Ask about {quote(spot.ancestors[0])} or a state in it.")


def _is_history(state: Any) -> bool:
    return isinstance(state, dict) and "history" in state
