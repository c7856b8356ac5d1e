"""What the Simulate tab shows of a run."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import msgspec
from msgspec.structs import replace

from statedeck import Definition, InvalidArgumentError
from statedeck.definition import ON_ENTER, Transition
from statedeck.definition.moves import Move, moves_from
from statedeck.diagram import Marks, label_key
from statedeck.operations.authoring.drafts import Draft
from statedeck.operations.authoring.scenarios import check_scenarios
from statedeck.operations.authoring.simulating import published_children, run_on, runnable, unmocked_names
from statedeck.operations.instances.context_view import view_of_simulated
from statedeck.operations.reporting.documents import to_json
from statedeck.simulation.simulated import SimulatedStep, Simulation
from statedeck.text import format_duration
from statedeck_web.designer.outcomes import Handler, choices_leading_along, fields_from, handlers_met
from statedeck_web.designer.runs import SimulatorRun, read_run
from statedeck_web.designer.simulated_children import children_of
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
        "pane": pane_of(definition, _marks(definition, so_far, standing.uncovered), here.state),
        "handlers_met": partial(handlers_met, children=children),
        "handlers_left": partial(_handlers_left, definition, children, here),
        "simulated_children": here.children and children_of(definition, children, here),
        "fields_from": fields_from,
        "input_fields": input_fields,
        "duration": format_duration,
    }


def _handlers_left(
    definition: Definition, children: Mapping[str, Definition], here: SimulatedStep, transition: Transition
) -> list[Handler]:
    """A queued run asks neither its guard again, nor the commands that have answered."""
    met = handlers_met(definition, transition, children)
    if not here.queued:
        return met
    # A name that comes twice in the run still needs its choice.
    steps = [
        each for _, each in definition.declared_transitions() if each is transition or each.name == ON_ENTER
    ]
    left = Counter(ref.name for step in steps for ref in step.commands) - Counter(here.answered)
    spent = set(here.answered) - set(left)
    return [
        each
        for each in met
        if each.ref is not transition.guard and not (each.where is None and each.ref.name in spent)
    ]


def _marks(definition: Definition, so_far: Sequence[SimulatedStep], uncovered: list[Move]) -> Marks:
    here = so_far[-1]
    history = [record for result in so_far for record in result.history]
    passed = [so_far[0].state, *(name for record in history for name in (record.from_state, record.to_state))]
    states = {name: "current" if name == here.state else "visited" for name in passed if name}
    arrows: dict[tuple[str, str], set[str]] = defaultdict(set)
    labels: dict[tuple[str, str | None, str], dict[str, str]] = defaultdict(dict)

    def mark(move: Move, name: str) -> None:
        label = labels[label_key(move)]
        label["class"] = f"{label.get('class', '')} {name}"
        if move.target:
            arrows[move.source, move.target].add(name)

    for record in history:
        if record.outcome != "guard-rejected":
            arrows[record.from_state, record.to_state].add("taken")
    for move in uncovered:
        mark(move, "uncovered")
    for move in moves_from(definition.states[here.state]) if here.state and not here.queued else ():
        if not move.is_automatic:
            mark(move, "available")
            labels[label_key(move)] |= {
                "data-send": move.transition.name,
                "data-choices": to_json(choices_leading_along(move)),
            }
    return Marks(states, {pair: " ".join(sorted(names)) for pair, names in arrows.items()}, moves=labels)
