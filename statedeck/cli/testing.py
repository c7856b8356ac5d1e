"""`statedeck test`, which runs scenario files."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from statedeck.cli.definitions import read, write
from statedeck.cli.options import json_option, print_json, print_line
from statedeck.data import JsonObject
from statedeck.definition import Definition, load_definition
from statedeck.definition.moves import Move, moves_of
from statedeck.text import quote

if TYPE_CHECKING:
    from statedeck.simulation.scenario_files import ScenarioResult

Gaps = list[tuple[Definition, list[Move]]]


@click.command("test")
@click.argument("files", nargs=-1, required=True)
@click.option("--definition", metavar="FILE", help="Test this definition, whichever the scenarios give.")
@click.option("--junit", type=click.Path(path_type=Path), metavar="FILE", help="Write JUnit XML here too.")
@click.option("--require-coverage", is_flag=True, help="Fail if a transition is not covered.")
@json_option
def run_scenarios(
    files: tuple[str, ...], definition: str | None, junit: Path | None, require_coverage: bool, as_json: bool
) -> None:
    """Run JSON or YAML scenarios. Needs no server or database."""
    from statedeck.simulation.junit import junit_xml
    from statedeck.simulation.scenario_files import gaps, run_file

    override = None if definition is None else load_definition(read(definition))
    results = [result for file in files for result in run_file(file, override)]
    coverage = gaps(results)
    lacks_coverage = require_coverage and any(moves for _, moves in coverage)
    passed = all(result.status == "passed" for result in results) and not lacks_coverage
    if as_json:
        print_json({"passed": passed, **_document(results, coverage)})
    else:
        _print(results, coverage)
        if lacks_coverage:
            print_line("Failed, because --require-coverage asks for every transition.")
    if junit is not None:
        write(junit_xml(results), junit)
    if not passed:
        raise SystemExit(1)


def _print(results: "list[ScenarioResult]", coverage: Gaps) -> None:
    for index, result in enumerate(results):
        if index == 0 or results[index - 1].file != result.file:
            print_line(result.file)
        status = result.status if result.status == "passed" else result.status.upper()
        unmocked = f"  (unmocked: {', '.join(result.unmocked)})" if result.unmocked else ""
        print_line(f"  {status:<6}  {result.name}{unmocked}")
        for finding in (*result.errors, *result.failures):
            print_line(f"          {finding}")
    print_line("")
    for definition, moves in coverage:
        total = len(moves_of(definition))
        summary = f"Workflow {quote(definition.name)}: {total - len(moves)} of {total} transitions covered."
        print_line(summary + (" No passing scenario takes:" if moves else ""))
        for move in moves:
            print_line(f"  {move.source} -> {move.target or move.source}: {move.label()}")
    counts = Counter(result.status for result in results)
    unrun = f", {counts['error']} could not run" if counts["error"] else ""
    print_line(f"{counts['passed']} passed, {counts['failed']} failed{unrun}.")


def _document(results: "list[ScenarioResult]", coverage: Gaps) -> JsonObject:
    return {
        "scenarios": [
            {
                "file": result.file,
                "name": result.name,
                "status": result.status,
                "findings": [
                    {"file": each.file}
                    | {key: getattr(each.finding, key) for key in ("line", "column", "path", "message")}
                    for each in (*result.errors, *result.failures)
                ],
                "unmocked": result.unmocked,
            }
            for result in results
        ],
        "coverage": [
            {
                "workflow": definition.name,
                "transitions": len(moves_of(definition)),
                "uncovered": [
                    {"from": move.source, "to": move.target or move.source, "label": move.label()}
                    for move in moves
                ],
            }
            for definition, moves in coverage
        ],
    }
