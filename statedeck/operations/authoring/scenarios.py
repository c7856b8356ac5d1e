"""The scenarios that are saved for a draft's workflow, and how the draft does on them."""

import functools
import json
import time
from collections.abc import Sequence
from typing import Literal, NamedTuple

from statedeck import limits
from statedeck.data import JsonObject, decode, encode
from statedeck.definition import Definition
from statedeck.definition.moves import Move
from statedeck.errors import InvalidArgumentError, WorkflowError
from statedeck.formats import to_yaml
from statedeck.masking import Masker
from statedeck.operations.authoring import scenario_store
from statedeck.operations.authoring.draft_records import check_owner
from statedeck.operations.authoring.drafts import Draft, Drafts
from statedeck.operations.authoring.simulating import (
    definition_in,
    published_children,
    run_on,
    runnable,
    simulated_options,
)
from statedeck.operations.querying.database import sql_store
from statedeck.principal import Principal
from statedeck.runtime import Runtime
from statedeck.runtime.arguments import check_name
from statedeck.simulation import simulate
from statedeck.simulation.coverage import MoveKey, uncovered
from statedeck.simulation.mocks import Kind
from statedeck.store.rows import to_micros
from statedeck.text import quote

MOST_SCENARIOS = 200
SCENARIO_BYTES = limits.MEGABYTE
# When all are checked, none is started after this long.
CHECK_SECONDS = 5.0

Status = Literal["passed", "failed", "not-run"]


class ScenarioNotFoundError(WorkflowError):
    http_status = 404


class ScenarioExistsError(WorkflowError):
    http_status = 409


class Verdict(NamedTuple):
    """A scenario that cannot be run at all has the reason as its one failure."""

    scenario: JsonObject
    status: Status
    failures: list[str]
    covered: set[MoveKey]
    stale_mocks: Sequence[tuple[Kind, str]] = ()


class Standing(NamedTuple):
    verdicts: list[Verdict]
    # The moves that no passing scenario takes.
    uncovered: list[Move]
    # The names of those that the published workflow does not have as the draft does.
    draft_only: set[str]


def saved_scenarios(runtime: Runtime, draft: Draft) -> list[JsonObject]:
    """In order of their `name`, each as `simulate` takes it."""
    return [each.scenario for each in scenario_store.seen_by(sql_store(runtime), draft.id, draft.name)]


def get_scenario(runtime: Runtime, draft: Draft, name: str) -> JsonObject:
    for scenario in saved_scenarios(runtime, draft):
        if scenario["name"] == name:
            return scenario
    raise ScenarioNotFoundError(f"There is no scenario {quote(name)}. It may have been deleted.")


def save_scenario(
    runtime: Runtime,
    draft: Draft,
    name: str,
    scenario: JsonObject,
    principal: Principal,
    *,
    may_replace: bool = True,
) -> Draft:
    """Returns the draft, which is stored now if the scenario is kept with it."""
    principal.require("author")
    check_name(name, "The scenario's name")
    scenario = {"name": name} | {key: value for key, value in scenario.items() if key != "name"}
    if len(encode(scenario)) > SCENARIO_BYTES:
        raise InvalidArgumentError(
            f"The scenario is over the limit of {limits.in_megabytes(SCENARIO_BYTES)}."
        )
    run_on(runtime, draft, scenario)  # Refuses a malformed one.
    store = sql_store(runtime)
    is_new = all(each["name"] != name for each in saved_scenarios(runtime, draft))
    holds_already = _holds_for_published(runtime, draft, scenario, is_new)
    with store.writing(f"Draft {draft.id}") as connection:
        saved = {each["name"]: each for each in saved_scenarios(runtime, draft)}
        if name in saved and encode(saved[name]) == encode(scenario):
            return draft
        if name in saved and not may_replace:
            raise ScenarioExistsError(
                f"There is a scenario {quote(name)}. Choose another name, or replace it."
            )
        if len(saved.keys() - {name}) >= MOST_SCENARIOS:
            raise InvalidArgumentError(f"A workflow can have {MOST_SCENARIOS} scenarios. Delete one first.")
        owner = scenario_store.of_draft(draft.id)
        if holds_already:
            scenario_store.remove(connection, owner, name)
            owner = scenario_store.of_workflow(draft.name)
        else:
            draft = Drafts(runtime).keep(draft, principal)
        scenario_store.put(
            connection, owner, [scenario_store.SavedScenario(name, to_micros(runtime.now()), scenario)]
        )
    return draft


def _holds_for_published(runtime: Runtime, draft: Draft, scenario: JsonObject, is_new: bool) -> bool:
    """Whether it owes nothing to the draft's changes, and so belongs to the workflow at once."""
    definition = runnable(draft)
    if runtime.store.current_version(definition.name) is None:
        return False
    published = runtime.get_definition(definition.name)
    if published.same_rules_as(definition):
        return True
    children = published_children(runtime, published)
    return is_new and _verdict(published, children, scenario, runtime.options.masker).status == "passed"


def delete_scenario(runtime: Runtime, draft: Draft, name: str, principal: Principal) -> JsonObject:
    principal.require("author")
    store = sql_store(runtime)
    with store.writing(f"Draft {draft.id}") as connection:
        scenario = get_scenario(runtime, draft, name)
        if any(each.name == name for each in scenario_store.on(store, scenario_store.of_draft(draft.id))):
            check_owner(draft, principal.name)
        for owner in (scenario_store.of_draft(draft.id), scenario_store.of_workflow(draft.name)):
            scenario_store.remove(connection, owner, name)
    return scenario


def check_scenarios(runtime: Runtime, draft: Draft) -> Standing:
    definition = runnable(draft)
    children = tuple(each.source for each in published_children(runtime, definition))
    store = sql_store(runtime)
    seen = scenario_store.seen_by(store, draft.id, draft.name)
    verdicts = _verdicts(
        draft.text, children, json.dumps(saved_scenarios(runtime, draft)), runtime.options.masker
    )
    covered = {key for verdict in verdicts if verdict.status == "passed" for key in verdict.covered}
    shared = {each.name: each for each in scenario_store.on(store, scenario_store.of_workflow(draft.name))}
    draft_only = {each.name for each in seen if shared.get(each.name) != each}
    return Standing(verdicts, uncovered(definition, covered), draft_only)


# The simulator shows these at every click, and they change only with the workflows or the scenarios.
@functools.lru_cache(maxsize=4)
def _verdicts(text: str, child_sources: tuple[str, ...], scenarios: str, masker: Masker) -> list[Verdict]:
    definition, stop_at = definition_in(text), time.monotonic() + CHECK_SECONDS
    children = [Definition.from_valid(decode(source)) for source in child_sources]
    return [
        _verdict(definition, children, each, masker)
        if time.monotonic() < stop_at
        else Verdict(each, "not-run", [], set())
        for each in json.loads(scenarios)
    ]


def _verdict(
    definition: Definition, children: list[Definition], scenario: JsonObject, masker: Masker
) -> Verdict:
    try:
        simulation = simulate(definition, scenario, children=children, options=simulated_options(masker))
    except InvalidArgumentError as error:
        return Verdict(scenario, "failed", [str(error)], set())
    status: Status = "passed" if simulation.passed else "failed"
    return Verdict(scenario, status, simulation.failures, simulation.covered, simulation.stale_mocks)


def scenario_file(runtime: Runtime, draft: Draft) -> str:
    """YAML for `statedeck test`. It holds the definitions too, so it runs wherever it is put."""
    if not (scenarios := saved_scenarios(runtime, draft)):
        raise ScenarioNotFoundError("There are no saved scenarios to download.")
    document = {"scenarios": scenarios, "definition": runnable(draft).to_dict()}
    children = [each.to_dict() for each in published_children(runtime, runnable(draft))]
    return to_yaml({**document, "children": children} if children else document)
