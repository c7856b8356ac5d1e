"""The time of an event in a machine that is four states deep with three regions, beside a flat one."""

from contextlib import closing
from functools import partial

from benchmarks import workload
from benchmarks.databases import empty_databases
from benchmarks.measuring import (
    DATABASES,
    RATIO_COLUMNS,
    Target,
    compared,
    expect,
    in_turns,
    installed,
    option_parser,
    print_heading,
    print_row,
    timed,
)
from benchmarks.statedeck_side import runtime_with
from statedeck import Runtime

TARGET = Target(1.5, is_ceiling=True)
INSTANCES, EVENTS_EACH = 50, 4
REGIONS = "abc"


def _pair(name: str, has_command: bool) -> dict:
    """Two states between which the event `name`, and the event "all", go to and fro."""
    step = {"commands": [{"name": "step"}]}

    def state(other: str) -> dict:
        move = {"targetState": f"{name} {other}"}
        return {"events": {name: move | step, "all": move | (step if has_command else {})}}

    return {f"{name} on": state("off"), f"{name} off": state("on")}


FLAT = {"name": "flat", "initialState": "a on", "states": _pair("a", has_command=True)}
TREE = {
    "name": "tree",
    "initialState": "top",
    "states": {
        "top": {
            "parallel": True,
            "states": {
                f"region {name}": {"states": {f"group {name}": {"states": _pair(name, name == "a")}}}
                for name in REGIONS
            },
        }
    },
}


def microseconds_an_event(runtime: Runtime, workflow: str, event: str) -> float:
    uuids = [
        runtime.create_instance(workflow, workload.CONTEXT, workload.METADATA).uuid for _ in range(INSTANCES)
    ]

    def send() -> int:
        return len([runtime.trigger_event(uuid, event) for uuid in uuids * EVENTS_EACH])

    seconds = timed(send).seconds
    expect("The count of commands", runtime.get_instance(uuids[-1]).context["steps"], EVENTS_EACH)
    return seconds / (INSTANCES * EVENTS_EACH) * 1e6


def main() -> None:
    options = option_parser(__doc__, rounds=15).parse_args()
    print_heading("Microseconds for an event", "Database", "Regions moved", "Tree", "Flat", *RATIO_COLUMNS)
    for kind in installed(options.databases):
        with empty_databases(kind, 1) as (url,), closing(runtime_with(url, FLAT, TREE)) as runtime:
            cases = ("flat", "a"), ("tree", "a"), ("tree", "all")
            flat, *trees = in_turns(
                [partial(microseconds_an_event, runtime, *each) for each in cases], options.rounds
            )
            for moved, tree in zip((1, len(REGIONS)), trees, strict=True):
                print_row(DATABASES[kind], moved, *compared(tree, flat, TARGET))


if __name__ == "__main__":
    main()
