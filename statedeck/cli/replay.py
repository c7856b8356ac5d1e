"""Exports the record of a run, and replays records or recent instances."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import msgspec

from statedeck.cli.definitions import read, write
from statedeck.cli.instances import workflow_option
from statedeck.cli.options import (
    app_option,
    database_option,
    json_option,
    open_runtime,
    print_json,
    print_line,
    with_runtime_to_read,
)
from statedeck.data import decode
from statedeck.definition import Definition, load_definition
from statedeck.errors import WorkflowError
from statedeck.operations.reporting.documents import to_json
from statedeck.records import CommandResult
from statedeck.runtime import Runtime

if TYPE_CHECKING:
    from statedeck.replay import Replay

_File = click.Path(exists=True, dir_okay=False, path_type=Path)
Results = Iterator[tuple[str, "Replay | None"]]


@click.command()
@click.argument("instance")
@workflow_option
@click.option("--exclude", multiple=True, metavar="KEY", help="Redact this key too.")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file.")
@with_runtime_to_read
def record(
    runtime: Runtime, instance: str, workflow: str | None, exclude: tuple[str, ...], output: Path | None
) -> None:
    """Export the run of INSTANCE, a UUID or a key, with its secrets redacted, for replay."""
    from statedeck.operations.search import resolve
    from statedeck.replay.records import export_record

    document = export_record(runtime, resolve(runtime, instance, workflow).uuid, exclude)
    write(f"{to_json(document, indent=2)}\n".encode(), output)


@click.command()
@click.argument("files", nargs=-1, type=_File)
@click.option("--definition", "file", metavar="FILE", help="Replay on this, not on each run's own version.")
@click.option("--workflow", help="Whose instances to replay. By default, those of --definition.")
@click.option("--last", type=click.IntRange(1, 1_000_000), default=1000, show_default=True, help="How many.")
@click.option("--command", "commands", type=(str, click.Choice(["ok", "fail"])), multiple=True,
              metavar="NAME ok|fail", help="Substitute a command's outcome.")  # fmt: skip
@click.option("--guard", "guards", type=(str, bool), multiple=True,
              metavar="NAME true|false", help="Substitute a guard's verdict.")  # fmt: skip
@click.option("--rename", "renames", nargs=2, multiple=True, metavar="OLD NEW", help="A state's new name.")
@click.option("--strict", is_flag=True, help='Exit with 1 on "cannot tell" too.')
@json_option
@database_option
@app_option
def replay(files: tuple[Path, ...], file: str | None, strict: bool, as_json: bool, **given: Any) -> None:
    """Replay the records in FILES, or else recent instances. Exits with 1 if any differs."""
    from statedeck.operations.authoring.recent_runs import TOO_LONG
    from statedeck.replay import overall_verdict

    definition = load_definition(read(file)) if file else None
    workflow = given["workflow"] or (definition.name if definition else None)
    if (files and given["workflow"]) or not (files or workflow):
        raise click.UsageError(
            "Give either record files or, for recent instances, --workflow or --definition."
        )
    options = {
        "commands": {name: CommandResult(ok=outcome == "ok") for name, outcome in given["commands"]},
        "guards": dict(given["guards"]),
        "renamed": dict(given["renames"]),
    }
    if files:
        results, has_older = _of_files(files, definition, options), False
    else:
        runtime = open_runtime(given["db"], given["app"], only_reads=True)
        results, has_older = _of_instances(runtime, str(workflow), given["last"], definition, options)
    verdicts, runs = Counter[str](), []
    for name, result in results:
        verdict = result.verdict if result else "cannot-tell"
        verdicts[verdict] += 1
        if as_json:
            runs.append({"run": name, "verdict": verdict, **_details(result)})
        elif files or verdict != "matched":
            print_line(f"{name}: {verdict.replace('-', ' ')}")
            for discrepancy in result.discrepancies if result else [TOO_LONG]:
                print_line(f"  {discrepancy}")
    matched, differ, unknown = (verdicts[each] for each in ("matched", "differs", "cannot-tell"))
    if as_json:
        counts = {"matched": matched, "differ": differ, "cannotTell": unknown}
        print_json({"verdict": overall_verdict(verdicts), **counts, "hasOlder": has_older, "runs": runs})
    else:
        _print_summary(matched, differ, unknown, has_older)
    if differ or (strict and unknown):
        raise click.exceptions.Exit(1)


def _print_summary(matched: int, differ: int, unknown: int, has_older: bool) -> None:
    total = matched + differ + unknown
    print_line(f"{matched:,} matched, {differ:,} differ, {unknown:,} cannot tell.")
    if not total:
        print_line("The workflow has no instances, so nothing was tried.")
    if has_older:
        print_line(f"Only the last {total:,} instances were replayed. Raise --last for older ones.")
    if unknown:
        print_line(f"Not a match: {unknown:,} of {total:,} runs cannot be judged, and may differ.")


def _details(result: "Replay | None") -> dict[str, Any]:
    if result is None:
        return {"discrepancies": []}
    sides = {"expected": result.expected, "actual": result.actual}
    ends = {
        side: {"state": end.state, "activeStates": end.active_states, "context": end.context}
        for side, end in sides.items()
    }
    return {**ends, "discrepancies": msgspec.to_builtins(result.discrepancies)}


def _of_files(files: tuple[Path, ...], definition: Definition | None, options: dict[str, Any]) -> Results:
    from statedeck import testing

    for path in files:
        content = path.read_bytes()
        try:
            # Windows editors and shells add a byte order mark, or write UTF-16.
            document = decode(content.decode(json.detect_encoding(content)))
            yield str(path), testing.replay(document, definition, **options)
        except (WorkflowError, msgspec.DecodeError, RecursionError, UnicodeError) as error:
            raise WorkflowError(f"{path}: {error}") from None


def _of_instances(
    runtime: Runtime, workflow: str, last: int, definition: Definition | None, options: dict[str, Any]
) -> tuple[Results, bool]:
    """With whether the workflow has older instances than those."""
    from statedeck.operations.authoring.recent_runs import recent_instances, replay_each

    instances = recent_instances(runtime, runtime.get_definition(workflow).name, last + 1)
    runs = replay_each(runtime, instances[:last], definition, **options)
    return ((run.instance.key or run.instance.uuid, run.result) for run in runs), len(instances) > last
