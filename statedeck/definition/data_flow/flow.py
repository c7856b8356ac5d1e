"""What the subject and the context are known to hold at each place in a definition."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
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
from statedeck.definition.model import ON_ENTER, Definition, HandlerRef, Transition
from statedeck.text import Location

# These keep a huge definition quick to check. Past them less is known, so less is found wrong.
_MOST_SEARCHES = 100
_MOST_MERGES = 100
_MOST_FORMS = 8
_MOST_KNOWN = 500
_DEEPEST_KNOWN = 4


@dataclass(eq=False)
class Step:
    """An event or an onEnter, where it is written, and the states in which it can be taken."""

    at: Location
    transition: Transition
    states: list[str] = field(default_factory=list)

    @property
    def is_automatic(self) -> bool:
        return self.at[2:] == (ON_ENTER,)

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
        for number, command in enumerate(self.transition.commands, 1):
            is_known = command.config is not None and not isinstance(command.config, MissingType)
            for key in _writes_of(command) if is_known else [None]:
                firsts.setdefault(key, number)
        return firsts


class Place(NamedTuple):
    """`part` is the key of the step that it is under. `done` commands have run, or -1 before `saveAs`."""

    step: Step
    part: str
    done: int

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
    """For any location in an event or an onEnter. The fields of its form come first."""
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
        self.steps = {at: Step(at, each) for at, each in definition.declared_transitions()}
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
        match location[len(step.at) :]:
            case ("commands", int(index), *_):
                return Place(step, "commands", index)
            case ("guard" | "timeout" as part, *_):
                return Place(step, str(part), -1)
        return Place(step, "branches", len(step.transition.commands))

    def _either(self, choices: Sequence[JsonObject]) -> JsonObject:
        self._merges_left -= len(choices) > 1 and "properties" in choices[0]
        return schemas.either(choices, with_fields=self._merges_left > 0)

    # The subject

    def subject_at(self, place: Place) -> JsonObject:
        step = place.step
        if step.states and (place.part == "timeout" or step.is_automatic):
            return self._subjects_on_entry.get(step.states[0], UNKNOWN)
        return step.form

    @cached_property
    def _subjects_on_entry(self) -> dict[str, JsonObject]:
        """An event's subject goes with it through each onEnter that follows."""
        definition = self.definition
        events = (step for step in self.steps.values() if not step.is_automatic)
        arrivals = [(state, step.form) for step in events for state in step.transition.destinations]
        arrivals.append((definition.initial_state, UNKNOWN))
        forms: dict[str, list[JsonObject]] = defaultdict(list)
        for name, form in arrivals:
            form = form if len(forms[name]) < _MOST_FORMS else UNKNOWN
            if name in definition.states and form not in forms[name]:
                forms[name].append(form)
                if on_enter := definition.states[name].on_enter:
                    arrivals += [(state, form) for state in on_enter.destinations]
        return {name: self._either(each) for name, each in forms.items()}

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
            for command in step.transition.commands:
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
            yield from _states_after(each for each in self._writers_of(key) if each is not step)

        question = key, step if key in step.first_writes else None
        return place.comes_after_write(key) or self._is_reached(place, question, firsts) is not False

    def may_follow_python(self, place: Place) -> bool:
        is_reached = self._is_reached(place, None, lambda: _states_after(self._writers_of(None)))
        return place.comes_after_write(None) or is_reached is not False

    def _writers_of(self, key: str | None) -> Iterator[Step]:
        return (step for step in self.steps.values() if key in step.first_writes)

    def earlier_form_with(self, name: str, place: Place) -> Transition | None:
        """An event that may come before the place, and has a field of that name."""
        for step in self._forms_by_field.get(name, [])[:_MOST_FORMS]:
            if step is not place.step and self._is_reached(place, step, partial(_states_after, [step])):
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

    def _is_reached(
        self, place: Place, question: Hashable, firsts: Callable[[], Iterable[str]]
    ) -> bool | None:
        """Whether any of the states that `firsts` gives leads to the place, if that can be searched for."""
        if question not in self._searches:
            if len(self._searches) == _MOST_SEARCHES:
                return None
            self._searches[question] = frozenset(reachable(firsts(), self._successors.__getitem__))
        return not self._searches[question].isdisjoint(place.step.states)

    @cached_property
    def _successors(self) -> dict[str, set[str]]:
        states = self.definition.states.values()
        return {
            state.name: {to for each in state.transitions for to in each.destinations} for state in states
        }


def _states_after(steps: Iterable[Step]) -> Iterator[str]:
    for step in steps:
        yield from step.transition.destinations
        yield from step.states if step.transition.target_state is None else ()
