"""What the subject and the context are known to hold at each place in a definition."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from statedeck.data import JsonObject
from statedeck.definition.command_types import MissingType
from statedeck.definition.data_flow import schemas
from statedeck.definition.data_flow.inference import Inference
from statedeck.definition.data_flow.rewriting import path_to
from statedeck.definition.data_flow.schemas import UNKNOWN
from statedeck.definition.expressions import Expression
from statedeck.definition.graph import reachable
from statedeck.definition.model import Definition, HandlerRef, State, Transition
from statedeck.definition.reach import Reach
from statedeck.text import Location

# These keep a huge definition quick to check. Past them less is known, so less is found wrong.
_MOST_SEARCHES = 100
_MOST_MERGES = 100
_MOST_FORMS = 8
_MOST_KNOWN = 500
_DEEPEST_KNOWN = 4


@dataclass(eq=False)
class Step:
    """A transition, where it is written, the state that declares it and the states that offer it."""

    at: Location
    transition: Transition
    source: State | None
    states: list[str] = field(default_factory=list)

    @property
    def is_on_enter(self) -> bool:
        return self.source is not None and self.transition is self.source.on_enter

    @property
    def form(self) -> JsonObject:
        """A join's subject is its children, whatever its `input` says."""
        return UNKNOWN if self.transition.join else self.transition.input or UNKNOWN

    @cached_property
    def expressions(self) -> dict[str, Expression]:
        """By their text, since reading one again is slow."""
        return {each.text: each for each in self.transition.expressions}

    @cached_property
    def first_writes(self) -> dict[str | None, int]:
        """For each key that it writes, the number of commands that have run by then. None is for Python."""
        firsts: dict[str | None, int] = {self.transition.save_as: 0} if self.transition.save_as else {}
        own, branches = self.transition.commands, self.transition.branches
        of_branches = (each for branch in branches for each in enumerate(branch.commands, len(own) + 1))
        for number, command in (*enumerate(own, 1), *of_branches):
            is_known = command.config is not None and not isinstance(command.config, MissingType)
            for key in _writes_of(command) if is_known else [None]:
                firsts[key] = min(number, firsts.get(key, number))
        return firsts


class Place(NamedTuple):
    """`part` is the key of the step that it is under. `done` commands have run, or -1 before `saveAs`."""

    step: Step
    part: str
    done: int
    # The rest of the location, if it is inside a command.
    in_command: Location = ()

    def comes_after_write(self, key: str | None) -> bool:
        return key in self.step.first_writes and self.step.first_writes[key] <= self.done

    @property
    def has_own_form(self) -> bool:
        """A timeout's time is worked out as its state is entered, with the subject of that event."""
        return bool(self.step.form) and self.part != "timeout"


class Known(NamedTuple):
    """Something that an expression can read, by a path as it would write it. No `types` means any."""

    path: str
    types: frozenset[str]
    schema: JsonObject


def known_at(definition: Definition, location: Location) -> list[Known]:
    """For any location in a transition. The fields of its form come first."""
    flow = Flow(definition)
    if (place := flow.place(location)) is None:
        return []
    written = {key: each for key, each in flow.written.items() if flow.may_be_written(key, place)}
    owners = [("subject", flow.subject_at(place)), ("context", schemas.open_object(written))]
    return list(islice((each for owner in owners for each in _known_in(*owner, _DEEPEST_KNOWN)), _MOST_KNOWN))


def _known_in(owner: str, schema: JsonObject, depth: int) -> Iterator[Known]:
    for name, member in schemas.fields_of(schema).items() if depth else ():
        yield Known(path_to(owner, name), schemas.types_of(member), member)
        yield from _known_in(path_to(owner, name), member, depth - 1)


def _writes_of(command: HandlerRef) -> Mapping[str, Expression | None]:
    return {} if command.config is None else command.config.writes


class Flow:
    def __init__(self, definition: Definition) -> None:
        self.definition = definition
        self.steps = {
            at: Step(at, each, definition.states.get(each.source or ""))
            for at, each in definition.declared_transitions()
        }
        for state in definition.states.values():
            for transition in state.transitions:
                self.steps[state.location_of(transition)].states.append(state.name)
        self._searches: dict[Hashable, frozenset[str]] = {}
        self._merges_left = _MOST_MERGES

    def place(self, location: Location) -> Place | None:
        step = next(
            (self.steps[location[:n]] for n in range(2, len(location) + 1) if location[:n] in self.steps),
            None,
        )
        if step is None:
            return None
        own = len(step.transition.commands)
        match location[len(step.at) :]:
            case ("commands", int(index), *rest):
                return Place(step, "commands", index, tuple(rest))
            case ("branches", int(), "commands", int(index), *rest) | (int(), "commands", int(index), *rest):
                return Place(step, "commands", own + index, tuple(rest))
            case ("guard" | "timeout" as part, *_):
                return Place(step, str(part), -1)
        return Place(step, "branches", own)

    def _either(self, choices: Sequence[JsonObject]) -> JsonObject:
        self._merges_left -= len(choices) > 1 and "properties" in choices[0]
        return schemas.either(choices, with_fields=self._merges_left > 0)

    # The subject

    def subject_at(self, place: Place) -> JsonObject:
        step = place.step
        if step.states and (place.part == "timeout" or step.is_on_enter):
            return self._subjects_on_entry.get(step.states[0], UNKNOWN)
        return step.form

    @cached_property
    def _subjects_on_entry(self) -> dict[str, JsonObject]:
        """An event's subject goes with it through each onEnter that follows."""
        definition = self.definition
        events = (step for step in self.steps.values() if not step.is_on_enter)
        arrivals = [(state, step.form) for step in events for state in step.transition.destinations]
        arrivals += [(name, UNKNOWN) for name in (*definition.initial, *self._entered_unnamed())]
        forms: dict[str, list[JsonObject]] = defaultdict(list)
        for name, form in arrivals:
            form = form if len(forms[name]) < _MOST_FORMS else UNKNOWN
            if name in definition.states and form not in forms[name]:
                forms[name].append(form)
                if on_enter := definition.states[name].on_enter:
                    arrivals += [(state, form) for state in on_enter.destinations]
        return {name: self._either(each) for name, each in forms.items()}

    def _entered_unnamed(self) -> Iterator[str]:
        """The states that a transition to some other state can enter."""
        states = self.definition.states
        for name, state in states.items():
            is_remembered = any(states[each].histories for each in state.ancestors)
            if state.children or is_remembered or state.region == name:
                yield from (name, *state.initial)

    # The context

    @cached_property
    def written(self) -> dict[str, JsonObject]:
        """Each key that the definition writes anywhere, and what it writes there."""
        values: dict[str, list[JsonObject]] = defaultdict(list)
        for state in self.definition.states.values():
            for key, value in state.context.items():
                values[key].append(schemas.of_value(value))
        for step in self.steps.values():
            names = {"subject": self.subject_at(Place(step, "commands", 0))}
            if step.transition.save_as is not None:
                values[step.transition.save_as].append(step.form)
            for command in step.transition.all_commands:
                for key, expression in _writes_of(command).items():
                    values[key].append(Inference(expression, names).result if expression else UNKNOWN)
        return {key: self._either(each) for key, each in values.items()}

    def may_be_written(self, key: str, place: Place) -> bool:
        """Whether the definition can have written it by the first time that its step is taken."""
        if key not in self.written:
            return False
        step = place.step

        def firsts() -> Iterator[str]:
            yield from (name for name, state in self.definition.states.items() if key in state.context)
            yield from self._states_after(each for each in self._writers_of(key) if each is not step)

        if step.source and step.transition is step.source.on_exit:
            return True  # Whatever leaves the state may have kept its form, or run commands, by now.
        question = key, step if key in step.first_writes else None
        return place.comes_after_write(key) or self._is_reached(place, question, firsts) is not False

    def may_follow_python(self, place: Place) -> bool:
        if place.step.source and place.step.transition is place.step.source.on_exit:
            return any(self._writers_of(None))
        is_reached = self._is_reached(place, None, lambda: self._states_after(self._writers_of(None)))
        return place.comes_after_write(None) or is_reached is not False

    def _writers_of(self, key: str | None) -> Iterator[Step]:
        return (step for step in self.steps.values() if key in step.first_writes)

    def earlier_form_with(self, name: str, place: Place) -> Transition | None:
        """An event that may come before the place, and has a field of that name."""
        for step in self._forms_by_field.get(name, [])[:_MOST_FORMS]:
            if step is not place.step and self._may_follow(step, place):
                return step.transition
        return None

    @cached_property
    def _forms_by_field(self) -> dict[str, list[Step]]:
        """Those that are kept come first."""
        forms = defaultdict(list)
        for step in sorted(self.steps.values(), key=lambda each: each.transition.save_as is None):
            for name in schemas.fields_of(step.form):
                forms[name].append(step)
        return forms

    def _may_follow(self, step: Step, place: Place) -> bool:
        holder, source = place.step.source, step.source
        is_on_entry = place.step.is_on_enter or place.part == "timeout"
        if is_on_entry and holder and source and holder.name in source.ancestors:
            return False
        following = self._search(step, lambda: self._reach.after(step.transition, step.states))
        return following is not None and not following.isdisjoint(place.step.states)

    @cached_property
    def _reach(self) -> Reach:
        return Reach(self.definition)

    def _is_reached(
        self, place: Place, question: Hashable, firsts: Callable[[], Iterable[str]]
    ) -> bool | None:
        """Whether any of the states that `firsts` gives leads to the place, if that can be searched for.

        A top-level state counts as one with all that is in it, since regions and histories let its parts
        come in many orders.
        """
        tops = self._search(
            question, lambda: reachable(map(self._top, firsts()), self._successors.__getitem__)
        )
        return None if tops is None else not tops.isdisjoint(map(self._top, place.step.states))

    def _search(self, question: Hashable, find: Callable[[], Iterable[str]]) -> frozenset[str] | None:
        if question not in self._searches and len(self._searches) < _MOST_SEARCHES:
            self._searches[question] = frozenset(find())
        return self._searches.get(question)

    def _top(self, name: str) -> str:
        return (name, *self.definition.states[name].ancestors)[-1]

    @cached_property
    def _successors(self) -> dict[str, set[str]]:
        successors = defaultdict[str, set[str]](set)
        for name, state in self.definition.states.items():
            destinations = (to for each in state.transitions for to in each.destinations)
            successors[self._top(name)].update(map(self._top, destinations))
        return successors

    def _states_after(self, steps: Iterable[Step]) -> Iterator[str]:
        for step in steps:
            transition, source = step.transition, step.source
            yield from transition.destinations
            stays = not (transition.targets and all(branch.targets for branch in transition.branches))
            yield from step.states if stays or (source and (source.children or source.ancestors)) else ()
