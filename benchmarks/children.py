"""The time from a parent's creation to its join through the worker, with many children and with few."""

from contextlib import closing
from functools import partial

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
from benchmarks.statedeck_side import Finishes, runtime_with
from statedeck import Runtime

# For ten times the children.
TARGET = Target(15, is_ceiling=True)

_START = {
    "name": "fan out",
    "start": {"workflow": "child", "forEach": "context.items", "context": {"steps": "0"}},
}
PARENT = {
    "name": "parent",
    "initialState": "new",
    "states": {
        "new": {"onEnter": {"commands": [_START], "targetState": "waiting"}},
        "waiting": {"events": {"joined": {"join": "all", "targetState": "done"}}},
        "done": {},
    },
}
CHILD = {
    "name": "child",
    "initialState": "new",
    "states": {"new": {"onEnter": {"commands": [{"name": "step"}], "targetState": "done"}}, "done": {}},
}


def milliseconds_to_join(runtime: Runtime, finishes: Finishes, children: int) -> float:
    parents = []

    def run() -> int:
        parents.append(runtime.create_instance("parent", {"items": list(range(children))}))
        finishes.work_until(1)
        return 1

    seconds = timed(run).seconds
    commands = sum(child.context["steps"] for child in runtime.get_children(parents[0].uuid))
    expect("The children's count of commands", commands, children)
    return seconds * 1000


def main() -> None:
    parser = option_parser(__doc__, rounds=5)
    parser.add_argument("--children", type=int, default=100, help="of the smaller parent")
    options = parser.parse_args()
    sizes = options.children * 10, options.children
    columns = (f"{size:,} children" for size in sizes)
    print_heading("Milliseconds from creation to join", "Database", *columns, *RATIO_COLUMNS)
    for kind in installed(options.databases):
        with empty_databases(kind, 1) as (url,), closing(runtime_with(url, CHILD, PARENT)) as runtime:
            finishes = Finishes(runtime, "parent")
            sides = [partial(milliseconds_to_join, runtime, finishes, size) for size in sizes]
            print_row(DATABASES[kind], *compared(*in_turns(sides, options.rounds), TARGET))


if __name__ == "__main__":
    main()
