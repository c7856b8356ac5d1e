"""The scenarios that are saved for a draft's workflow, and how the draft does on them."""

import functools
import json
import time
from typing import Literal, NamedTuple

from statedeck import limits
from statedeck.data import JsonObject, decode, encode
from statedeck.definition import Definition
from statedeck.definition.moves import Move
from statedeck.errors import InvalidArgumentError, WorkflowError
from statedeck.formats import to_yaml
from statedeck.operations import shelves
from statedeck.operations.database import sql_store
from statedeck.operations.drafts import Draft, Drafts
from statedeck.operations.simulating import definition_in, published_children, run_on, runnable
from statedeck.runtime import Runtime
from statedeck.runtime.arguments import check_name
from statedeck.store.rows import to_micros
from statedeck.testing import simulate
from statedeck.testing.coverage import MoveKey, uncovered
from statedeck.text import quote

MOST_SCENARIOS = 200
SCENARIO_BYTES = limits.MEGABYTE
# When all are checked, none is started after this long.
CHECK_SECONDS = 5.0

Status = Literal["passed", "failed", "not-run"]


class ScenarioNotFoundError(WorkflowError):
    http_status = 404


class Verdict(NamedTuple):
    """A scenario that cannot be run at all has the reason as its one failure."""

    scenario: JsonObject
    status: Status
    failures: list[str]
    covered: set[MoveKey]


class Standing(NamedTuple):
    verdicts: list[Verdict]
    # The moves that no passing scenario takes.
    uncovered: list[Move]


def saved_scenarios(runtime: Runtime, draft: Draft) -> list[JsonObject]:
    """In order of their `name`, each as `simulate` takes it."""
    return [each.scenario for each in shelves.seen_by(sql_store(runtime), draft.id, draft.name)]


def get_scenario(runtime: Runtime, draft: Draft, name: str) -> JsonObject:
    for scenario in saved_scenarios(runtime, draft):
        if scenario["name"] == name:
            return scenario
    raise ScenarioNotFoundError(f"There is no scenario {quote(name)}. It may have been deleted.")


def save_scenario(
    runtime: Runtime, draft: Draft, name: str, scenario: JsonObject, actor: str, *, may_replace: bool = True
) -> Draft:
    """Returns the draft, which is stored now if the scenario has no workflow to belong to."""
    check_name(name, "The scenario's name")
    scenario = {"name": name} | {key: value for key, value in scenario.items() if key != "name"}
    if len(encode(scenario)) > SCENARIO_BYTES:
        raise InvalidArgumentError(
            f"The scenario is over the limit of {limits.in_megabytes(SCENARIO_BYTES)}."
        )
    run_on(runtime, draft, scenario)  # Refuses a malformed one.
    store = sql_store(runtime)
    with store.writing(f"Draft {draft.id}") as connection:
        names = {each["name"] for each in saved_scenarios(runtime, draft)}
        if name in names and not may_replace:
            raise InvalidArgumentError(
                f"There is a scenario {quote(name)}. Choose another name, or replace it."
            )
        if len(names - {name}) >= MOST_SCENARIOS:
            raise InvalidArgumentError(f"A workflow can have {MOST_SCENARIOS} scenarios. Delete one first.")
        shelf = shelves.of_draft(draft.id)
        if store.current_version(str(draft.name)) is None:
            draft = Drafts(runtime).keep(draft, actor)
        else:
            shelves.remove(connection, shelf, name)
            shelf = shelves.of_workflow(draft.name)
        shelves.put(connection, shelf, [shelves.Shelved(name, to_micros(runtime.now()), scenario)])
    return draft


def delete_scenario(runtime: Runtime, draft: Draft, name: str) -> JsonObject:
    with sql_store(runtime).writing(f"Draft {draft.id}") as connection:
        scenario = get_scenario(runtime, draft, name)
        for shelf in (shelves.of_draft(draft.id), shelves.of_workflow(draft.name)):
            shelves.remove(connection, shelf, name)
    return scenario


def check_scenarios(runtime: Runtime, draft: Draft) -> Standing:
    definition = runnable(draft)
    children = tuple(each.source for each in published_children(runtime, definition))
    verdicts = _verdicts(draft.text, children, json.dumps(saved_scenarios(runtime, draft)))
    covered = {key for verdict in verdicts if verdict.status == "passed" for key in verdict.covered}
    return Standing(verdicts, uncovered(definition, covered))


# The simulator shows these at every click, and they change only with the workflows or the scenarios.
@functools.lru_cache(maxsize=4)
def _verdicts(text: str, child_sources: tuple[str, ...], scenarios: str) -> list[Verdict]:
    definition, stop_at = definition_in(text), time.monotonic() + CHECK_SECONDS
    children = [Definition.from_valid(decode(source)) for source in child_sources]
    return [
        _verdict(definition, children, each)
        if time.monotonic() < stop_at
        else Verdict(each, "not-run", [], set())
        for each in json.loads(scenarios)
    ]


def _verdict(definition: Definition, children: list[Definition], scenario: JsonObject) -> Verdict:
    try:
        simulation = simulate(definition, scenario, children=children)
    except InvalidArgumentError as error:
        return Verdict(scenario, "failed", [str(error)], set())
    return Verdict(
        scenario, "passed" if simulation.passed else "failed", simulation.failures, simulation.covered
    )


def scenario_file(runtime: Runtime, draft: Draft) -> str:
    """YAML for `statedeck test`. It holds the definitions too, so it runs wherever it is put."""
    if not (scenarios := saved_scenarios(runtime, draft)):
        raise ScenarioNotFoundError("There are no saved scenarios to download.")
    document = {"scenarios": scenarios, "definition": runnable(draft).to_dict()}
    children = [each.to_dict() for each in published_children(runtime, runnable(draft))]
    return to_yaml({**document, "children": children} if children else document)
