"""Runs the scenarios of a JSON or YAML file, and places each finding at its line."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from statedeck.definition import Definition, Finding, Source, load_definition, read_file
from statedeck.definition.moves import Move
from statedeck.definition.source import EMPTY_TEXT
from statedeck.errors import WorkflowDefinitionError
from statedeck.simulation.coverage import MoveKey, uncovered
from statedeck.simulation.player import simulate
from statedeck.simulation.scenario import MOST_WORKFLOWS, ScenarioCheck, ScenarioError
from statedeck.text import Location, describe_type


@dataclass(frozen=True)
class FileFinding:
    """`file` is the scenario's, or its definition's."""

    file: str
    finding: Finding

    def __str__(self) -> str:
        finding = self.finding
        position = f":{finding.line}:{finding.column}" if finding.line else ""
        return f"{self.file}{position}: " + (f"{finding.path}: " if finding.path else "") + finding.message


@dataclass
class ScenarioResult:
    """`errors` kept it from running, and `failures` are expectations that were not met."""

    file: str
    name: str
    errors: list[FileFinding] = field(default_factory=list)
    failures: list[FileFinding] = field(default_factory=list)
    definition: Definition | None = None
    covered: set[MoveKey] = field(default_factory=set)
    unmocked: list[str] = field(default_factory=list)
    seconds: float = 0.0

    @property
    def status(self) -> str:
        return "error" if self.errors else "failed" if self.failures else "passed"


class _Unusable(Exception):
    def __init__(self, findings: list[FileFinding]) -> None:
        self.findings = findings


def run_file(file: str, definition: Definition | None = None) -> list[ScenarioResult]:
    """`definition` replaces the one that the file gives. A file that cannot be used gives one error."""
    try:
        return _ScenarioFile(file, definition).run()
    except _Unusable as unusable:
        return [ScenarioResult(file, Path(file).name, errors=unusable.findings)]


def gaps(results: Iterable[ScenarioResult]) -> list[tuple[Definition, list[Move]]]:
    """Each definition tested, with the moves that no passing scenario took."""
    tested: dict[tuple[str, str], tuple[Definition, set[MoveKey]]] = {}
    for result in results:
        if (definition := result.definition) is not None:
            _, covered = tested.setdefault((definition.name, definition.content_hash), (definition, set()))
            if result.status == "passed":
                covered |= result.covered
    return [(definition, uncovered(definition, covered)) for definition, covered in tested.values()]


class _ScenarioFile:
    def __init__(self, file: str, override: Definition | None) -> None:
        self.file = file
        self.source = read_file(file)
        self.override = override

    def run(self) -> list[ScenarioResult]:
        document = self.source.data
        if self.source.errors:
            empty = Finding((), "The file is empty.")
            errors = [empty if each.message == EMPTY_TEXT else each for each in self.source.errors]
            raise _Unusable([FileFinding(self.file, each) for each in errors])
        if not isinstance(document, dict):
            raise self._refusal(
                f'Write one scenario, or several under "scenarios", not {describe_type(document)}.'
            )
        if "states" in document:
            raise self._refusal('This is a definition. Give a scenario file, which names it as "definition".')
        if "scenarios" not in document:
            return [self._run(document, (), Path(self.file).name, None, [])]
        check = ScenarioCheck()
        check.collection(document)
        if check.errors:
            raise _Unusable(self._placed(check.errors))
        shared, children = self._definition(document, (), None), self._children(document, (), [])
        return [
            self._run(scenario, ("scenarios", index), f"Scenario {index + 1}", shared, children)
            for index, scenario in enumerate(document["scenarios"])
        ]

    def _run(
        self, scenario: Any, at: Location, name: str, shared: Definition | None, children: list[Definition]
    ) -> ScenarioResult:
        given = scenario if isinstance(scenario, dict) else {}
        result = ScenarioResult(self.file, str(given.get("name") or name))
        started = time.perf_counter()
        try:
            result.definition = self._definition(given, at, shared)
            if result.definition is None:
                raise self._refusal('"definition" is required: the path of a workflow, from this file.', at)
            simulation = simulate(result.definition, scenario, children=self._children(given, at, children))
            if given.keys().isdisjoint(("start", "steps", "expect")):
                raise self._refusal(
                    'There is no "start", "steps" or "expect", so nothing would be tested.', at
                )
        except _Unusable as unusable:
            result.errors = unusable.findings
        except ScenarioError as error:
            result.errors = self._placed(error.findings, at)
        else:
            result.failures = self._placed(simulation.findings, at)
            result.covered, result.unmocked = simulation.covered, simulation.unmocked
        result.seconds = time.perf_counter() - started
        return result

    def _definition(
        self, owner: dict[str, Any], at: Location, shared: Definition | None
    ) -> Definition | None:
        if self.override is not None or "definition" not in owner:
            return self.override or shared
        return self._load(owner["definition"], (*at, "definition"))

    def _children(self, owner: dict[str, Any], at: Location, shared: list[Definition]) -> list[Definition]:
        """What is not a list of the right length is left for the check of the scenario to report."""
        if not isinstance(given := owner.get("children"), list) or len(given) > MOST_WORKFLOWS:
            return shared
        return [self._load(each, (*at, "children", index)) for index, each in enumerate(given)]

    def _load(self, given: Any, at: Location) -> Definition:
        path = Path(self.file).parent / given if isinstance(given, str) else None
        source = Source(given) if path is None else read_file(path)
        try:
            return load_definition(source)
        except WorkflowDefinitionError as error:
            if path is None or not (source.readable or error.findings[0].line):
                raise _Unusable(self._placed(error.findings, at)) from None
            raise _Unusable([FileFinding(str(path), each) for each in error.findings]) from None

    def _refusal(self, message: str, at: Location = ()) -> _Unusable:
        return _Unusable(self._placed([Finding(at, message)]))

    def _placed(self, findings: Iterable[Finding], at: Location = ()) -> list[FileFinding]:
        within = (replace(each, location=(*at, *each.location)) for each in findings)
        return [FileFinding(self.file, self.source.locate(each)) for each in within]
