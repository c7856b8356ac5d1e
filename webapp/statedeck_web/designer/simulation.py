"""What the Simulate tab shows of a run."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import msgspec
from msgspec.structs import replace

from statedeck import Definition, InvalidArgumentError, engine
from statedeck.data import JsonObject
from statedeck.definition import HandlerRef, Transition
from statedeck.definition.moves import Move, moves_from
from statedeck.definition.tree import state_names
from statedeck.diagram import Marks, label_key
from statedeck.engine.routes import active_of
from statedeck.operations.authoring.drafts import Draft
from statedeck.operations.authoring.scenarios import check_scenarios
from statedeck.operations.authoring.simulating import published_children, run_on, runnable, unmocked_names
from statedeck.operations.instances.context_view import view_of_simulated
from statedeck.operations.reporting.documents import to_json
from statedeck.records import Timer
from statedeck.replay.moments import state_of
from statedeck.simulation.coverage import taken_in
from statedeck.simulation.simulated import SimulatedStep, Simulation
from statedeck.text import format_duration
from statedeck_web.designer.offers import Offer, grouped, offers_to
from statedeck_web.designer.outcomes import Handler, choices_leading_along, fields_from, handlers_met
from statedeck_web.designer.runs import SimulatorRun, read_run
from statedeck_web.designer.simulated_children import children_of
from statedeck_web.designer.start_states import state_fields
from statedeck_web.designer.step_lines import step_lines
from statedeck_web.diagrams import pane_of
from statedeck_web.input_form import input_fields
from statedeck_web.mount import current_runtime


def simulation_values(
    draft: Draft, run: SimulatorRun | None, results: Simulation | None = None
) -> dict[str, Any]:
    """With no `run`, the page shows a new one, until the browser has sent the one that it kept."""
    runtime, definition = current_runtime(), runnable(draft)
    standing = check_scenarios(runtime, draft)
    kept = run and msgspec.json.encode(replace(run, draft_position=draft.position)).decode()
    values: dict[str, Any] = {"run_text": kept, "standing": standing}
    values["unmocked_names"] = partial(unmocked_names, runtime, draft)
    run = run or read_run(runtime, draft, "")
    try:
        simulation = results or run_on(runtime, draft, run.scenario())
    except InvalidArgumentError as error:  # The draft has changed under it.
        return values | {"pane": pane_of(definition, Marks()), "unrunnable": str(error)}

    position = min(run.position, len(simulation.steps) - 1)
    so_far = simulation.steps[: position + 1]
    here = so_far[-1]
    state = definition.states.get(here.state or "")
    children = {each.name: each for each in (definition, *published_children(runtime, definition))}
    contexts = [run.start.get("context", {}), *(each.context for each in so_far)]
    offers = offers_to(definition, here.instance) if here.instance else []
    marks = _marks(definition, so_far, [] if here.queued else offers, standing.uncovered)
    return values | {
        "definition": definition,
        "run": run,
        "results": simulation.steps,
        "stale_mocks": simulation.stale_mocks,
        "position": position,
        "here": here,
        "state": state,
        "data": state
        and view_of_simulated(runtime, contexts[-2], contexts[-1], run.start.get("metadata", {}), state.name),
        "pane": pane_of(definition, marks, here.state),
        "groups": grouped(definition, offers),
        "timers": _timers(definition, here),
        "rejecting_guard": _rejecting_guard(definition, here),
        "handlers_met": partial(handlers_met, definition, here.all_active, children=children),
        "due_handlers": _due_handlers(definition, children, here),
        "start_handlers": _start_handlers(definition, children, run.start),
        "state_fields": state_fields(definition, run.start),
        "step_lines": partial(step_lines, definition),
        "simulated_children": here.children and children_of(definition, children, here),
        "fields_from": fields_from,
        "input_fields": input_fields,
        "duration": format_duration,
    }


def _timers(definition: Definition, here: SimulatedStep) -> list[tuple[Timer, Transition]]:
    """The next first, and those that will not fire last."""
    timers = sorted(here.timers, key=lambda timer: (timer.due_at is None, timer.due_at or here.now))
    return [(timer, event) for timer in timers if (event := engine.event_of(definition, timer))]


def _rejecting_guard(definition: Definition, here: SimulatedStep) -> HandlerRef | None:
    if (record := next((each for each in reversed(here.history) if each.rejected_by), None)) is None:
        return None
    return definition.states[state_of(record)].events[record.event_name].guard


def _start_handlers(
    definition: Definition, children: Mapping[str, Definition], start: JsonObject
) -> list[Handler]:
    if "state" not in start:
        return handlers_met(definition, (), (), children)
    active = [state.name for state in active_of(definition, state_names(start["state"])).states]
    unfinished = _queued(definition, active, start["queued"].get("event")) if "queued" in start else []
    return handlers_met(definition, active, unfinished, children)


def _queued(definition: Definition, active: Sequence[str], event: str | None) -> list[Transition]:
    """What a queued run of that event takes or, if there is no such event, an initial chain."""
    states = [definition.states[name] for name in active]
    declared = [state.events[event] for state in reversed(states) if event in state.events and event]
    return declared or [state.on_enter for state in states if state.on_enter]


def _due_handlers(
    definition: Definition, children: Mapping[str, Definition], here: SimulatedStep
) -> list[Handler]:
    """Those that time may call on. A queued run asks neither its guard again, nor commands that answered."""
    active = here.all_active
    if not here.queued:
        joins = [definition.states[name].join_event for name in active if here.is_join_retried]
        timeouts = [event for _, event in _timers(definition, here)]
        due = [*filter(None, joins), *timeouts]
        return handlers_met(definition, active, due, children) if due else []
    events = _queued(definition, active, here.queued)
    # A name that comes twice in the run still needs its choice.
    hooks = [
        each for state in definition.states.values() for each in state.transitions if not state.is_event(each)
    ]
    steps = {id(each): each for each in (*events, *hooks)}.values()
    left = Counter(ref.name for step in steps for ref in step.all_commands) - Counter(here.answered)
    spent = set(here.answered) - set(left)
    return [
        each
        for each in handlers_met(definition, active, events, children)
        if not any(each.ref is event.guard for event in events[:1])
        and not (each.where is None and each.ref.name in spent)
    ]


def _marks(
    definition: Definition, so_far: Sequence[SimulatedStep], offers: list[Offer], uncovered: list[Move]
) -> Marks:
    history = [record for result in so_far for record in result.history]
    passed = [name for result in so_far for name in result.all_active]
    passed += [name for each in history for name in (each.from_state, each.to_state, *each.details.left)]
    states = dict.fromkeys(passed, "visited") | dict.fromkeys(so_far[-1].all_active, "current")
    arrows: dict[tuple[str, str], set[str]] = defaultdict(set)
    labels: dict[tuple[str, str | None, str], dict[str, str]] = defaultdict(dict)

    def mark(move: Move, name: str) -> None:
        label = labels[label_key(move)]
        label["class"] = f"{label.get('class', '')} {name}"
        if move.target:
            arrows[move.source, move.target].add(name)

    for taken in (each for record in history for each in taken_in(definition, record)):
        for target in taken.targets:
            arrows[taken.state, target].add("taken")
    for move in uncovered:
        mark(move, "uncovered")
    for way in (way for offer in offers for way in offer.ways):
        for move in (move for move in moves_from(way.state) if move.transition is way.event):
            mark(move, "available")
            labels[label_key(move)] |= {
                "data-send": way.event.name,
                "data-choices": to_json(choices_leading_along(move, way.before)),
                **({"data-timer-of": way.state.name} if way.event.timeout else {}),
            }
    return Marks(states, {pair: " ".join(sorted(names)) for pair, names in arrows.items()}, moves=labels)
