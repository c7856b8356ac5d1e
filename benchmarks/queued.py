"""Queued commands per second through the worker, beside the steps of a DBOS workflow."""

from functools import partial

from benchmarks import workload
from benchmarks.apart import apart
from benchmarks.databases import empty_databases
from benchmarks.dbos_side import DbosSide
from benchmarks.measuring import (
    DATABASES,
    RATE_COLUMNS,
    Round,
    Target,
    compared_rates,
    expect,
    in_turns,
    installed,
    option_parser,
    print_heading,
    print_row,
    timed,
)
from benchmarks.statedeck_side import Finishes, runtime_with

TARGET = Target(1)
_RUN = {"targetState": "done", "commands": [{"name": "step"}] * workload.COMMANDS_IN_A_JOB}
JOB = {"name": "job", "initialState": "new", "states": {"new": {"events": {"run": _RUN}}, "done": {}}}


class QueuedSide:
    def __init__(self, url: str) -> None:
        self._runtime = runtime_with(url, JOB)
        self._finishes = Finishes(self._runtime, "job")

    def run_jobs(self, jobs: int, at_once: int) -> int:
        """Returns how many commands the stored contexts have counted."""
        uuids = list(workload.threads(at_once).map(self._enqueue, range(jobs)))
        self._finishes.work_until(jobs, at_once)
        return sum(self._runtime.get_instance(uuid).context["steps"] for uuid in uuids)

    def _enqueue(self, _number: int) -> str:
        uuid = self._runtime.create_instance("job", workload.CONTEXT, workload.METADATA).uuid
        self._runtime.enqueue_event(uuid, "run", idempotency_key="run")
        return uuid


def run_round(side: QueuedSide | DbosSide, jobs: int, at_once: int) -> Round:
    result = timed(lambda: side.run_jobs(jobs, at_once))
    expect(f"{type(side).__name__}'s count of commands", result.count, jobs * workload.COMMANDS_IN_A_JOB)
    return result


def main() -> None:
    parser = option_parser(__doc__, rounds=5)
    parser.add_argument("--at-once", nargs="+", type=int, default=[1, 8], help="jobs that run side by side")
    parser.add_argument("--jobs", type=int, default=60, help="in one side's round")
    options = parser.parse_args()
    print_heading("Queued commands per second, beside DBOS's steps", "Database", "At once", *RATE_COLUMNS)
    for kind in installed(options.databases):
        with (
            empty_databases(kind, 2) as urls,
            apart(QueuedSide, urls[0]) as ours,
            apart(DbosSide, urls[1]) as theirs,
        ):
            for at_once in options.at_once:
                sides = [partial(call, run_round, options.jobs, at_once) for call in (ours, theirs)]
                print_row(DATABASES[kind], at_once, *compared_rates(*in_turns(sides, options.rounds), TARGET))


if __name__ == "__main__":
    main()
