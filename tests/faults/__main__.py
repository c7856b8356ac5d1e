"""The long fault run: `make faults`."""

import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import click

from tests.faults.checker import Stored, broken_promises, token_of
from tests.faults.storm import Storm
from tests.support.postgres import PostgresServer


@click.command()
@click.argument("databases", nargs=-1, type=click.Choice(["sqlite", "postgres"]))
@click.option("--kills", default=200, show_default=True)
@click.option("--seed", default=1, show_default=True)
@click.option("--log", type=click.File("w"), help="Where to write the logs of all the processes.")
def main(databases, kills, seed, log):
    """Kill web and worker processes under load, and check that nothing was lost or done twice."""
    held = [_run(database, kills, seed, log) for database in databases or ("sqlite", "postgres")]
    raise SystemExit(not all(held))


def _run(database, kills, seed, log):
    with ExitStack() as stack:
        if database == "postgres":
            server = stack.enter_context(PostgresServer(durable=True))
            storm = Storm(server.url, seed, server)
        else:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            storm = Storm(f"sqlite:///{folder / 'faults.db'}", seed)
        began = time.monotonic()
        storm.run(
            kills, lambda: click.echo(f"\r{database}: {storm.kills} of {kills} kills", nl=False, err=True)
        )
        with storm.engine.connect() as connection:
            stored = Stored(connection)
    if log:
        log.writelines(storm.cluster.logs)
    print(f"\n{database}, seed {seed}, {time.monotonic() - began:.0f} s")
    for name, figure in _figures(storm, stored).items():
        print(f"{figure:>9,}  {name}")
    problems = broken_promises(stored, storm.load.calls) | {"answers": storm.load.surprises}
    for promise, cases in problems.items():
        for case in cases:
            print(f"BROKEN ({promise}): {case}")
    print(f"{sum(map(len, problems.values())):>9,}  broken promises")
    return not any(problems.values())


def _figures(storm, stored):
    calls, acknowledged = storm.load.calls, storm.load.count("acknowledged")
    tokens = set(map(token_of, [*stored.steps, *stored.creations.values()]))
    unanswered = [call for call in calls if call.fate == "unanswered"]
    sources = Counter(step["triggerMetadata"].get("source") for step in stored.steps)
    return {
        "processes killed": storm.kills,
        "crashes of PostgreSQL": storm.crashes,
        **{f"{kind}s acknowledged": acknowledged[kind] for kind in storm.load.KINDS},
        "calls refused with 409": storm.load.count("refused").total(),
        "calls sent again with their key": sum(call.resent for call in calls),
        "calls left unanswered": len(unanswered),
        "of those, committed": sum(call.token in tokens for call in unanswered),
        "timeouts fired": sources["timeout"],
        "children": len(stored.of_workflow("item")),
        "joins fired": sources["join"],
        "queued commands taken up again": stored.retried_commands,
        "history records": len(stored.steps),
    }


if __name__ == "__main__":
    main()
