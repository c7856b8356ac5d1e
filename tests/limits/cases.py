"""Each limit, as a function that tries a given size through an interface and checks what it stored."""

import json
from collections.abc import Callable
from typing import NamedTuple

from statedeck.limits import MEGABYTE
from tests.limits.interfaces import Api, CommandLine, Pages, Python, Refused
from tests.runtime.support import accepts, step, workflow

PLAIN = workflow({"new": accepts(Go=step(to="done"))})


def compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def padded(document, size):
    """The document, with its one "PAD" grown until its JSON has this size."""
    text = compact(document)
    return text.replace("PAD", "x" * (size - len(text) + len("PAD")))


def opening_with(*commands, name="order"):
    return workflow({"new": {"onEnter": {"commands": list(commands), "targetState": "done"}}}, name)


def publish(way, document):
    text = document if isinstance(document, str) else compact(document)
    way.publish(text)
    return way.runtime.get_definition("order").to_dict()


def start(way, definition=PLAIN, context="{}", key="first"):
    way.runtime.publish(definition)
    way.start(context, key)
    return way.runtime.find_by_key("order", key)


def definition_size(way, size):
    text = padded(PLAIN | {"description": "PAD"}, size)
    assert publish(way, text)["description"] == json.loads(text)["description"]


def yaml_aliases(way, size):
    """A few kilobytes, which expand to about `size`."""
    doublings = (size // 1000).bit_length() - 1
    lines = [
        "name: order",
        "initialState: new",
        "states:",
        " new:",
        "  metadata:",
        f"   a0: &a0 {'x' * 1000}",
    ]
    lines += [f"   a{n + 1}: &a{n + 1} [*a{n}, *a{n}]" for n in range(doublings - 1)]
    assert size * 0.95 < len(compact(publish(way, "\n".join(lines)))) < size * 1.05


def states(way, count):
    chain = {f"s{n}": {} if n >= 3000 else accepts(Go=step(to=f"s{n + 1}")) for n in range(count - 1)}
    assert len(publish(way, workflow(chain))["states"]) == count


def states_in_a_tree(way, count):
    """Regions that each leave for a state in the next, since that makes the most work for the checks."""
    last = (count - 1) // 2
    regions = {f"r{n}": {"states": {f"s{n}": accepts(Go=step(to=f"s{(n + 1) % last}"))}} for n in range(last)}
    document = workflow({"new": {"parallel": True, "states": regions}})
    if count > 10_000:
        document["states"]["new"]["states"] = {f"r{n}": {} for n in range(count)}
    assert len(publish(way, document)["states"]["new"]["states"]) == last


def state_depth(way, depth):
    tree = "".join(f'{{"states":{{"s{n}":' for n in range(1, depth)) + "{}" + "}}" * (depth - 1)
    text = compact(workflow({"new": {"a": "TREE"}})).replace('{"a":"TREE"}', tree)
    assert start(way, publish(way, text)).current_state == f"s{depth - 1}"


def shared_moves(way, count):
    """Parents are offered the root's events though they have none of their own."""
    parents = {f"p{n}": {"states": {f"c{n}": {}}} for n in range(500)}
    events = {f"E{n}": step(to="p0") for n in range(count // len(parents))}
    assert publish(way, workflow(parents) | {"events": events})["events"] == events


def always_loop(way, length):
    """The longest chain is one step short of a circle."""
    ring = {f"s{n}": {"always": [{"targetState": f"s{(n + 1) % 1999}"}]} for n in range(length)}
    assert publish(way, workflow({"s1998": {}} | ring))["states"]["s0"] == ring["s0"]


def definition_nesting(way, depth):
    lists = "[" * (depth - 4) + "]" * (depth - 4)
    text = compact(workflow({"new": {"metadata": {"a": "LISTS"}}})).replace('"LISTS"', lists)
    assert compact(publish(way, text)["states"]["new"]["metadata"]["a"]) == lists


def state_name(way, length):
    assert publish(way, workflow({"é" * length: {}}))["initialState"] == "é" * length


def expression(way, length):
    word = "x" * (length - 2)
    published = publish(way, opening_with({"name": "keep", "set": {"word": f"'{word}'"}}))
    assert start(way, published).context == {"word": word}


def placeholders(way, count):
    body = "".join(f"${{context.a{n}}}" for n in range(count))
    call = {"method": "POST", "url": "https://example.com/", "json": body}  # Never run.
    assert body in compact(publish(way, opening_with({"name": "call", "http": call})))


def all_expressions(way, length):
    values = {f"a{n}": f"'{n:x<1998}'" for n in range(length // 2000)}
    assert compact(values) in compact(publish(way, opening_with({"name": "keep", "set": values})))


def mistakes(way, count):
    publish(way, opening_with(*[0] * count) if count else PLAIN)


def context_size(way, size):
    text = padded({"a": "PAD"}, size)
    assert start(way, context=text).context == json.loads(text)


def context_nesting(way, depth):
    text = '{"a":' + "[" * (depth - 1) + "]" * (depth - 1) + "}"
    assert compact(start(way, context=text).context) == text


def request_size(way, size):
    """Blank space, so that no other limit is met first. The kilobyte is for the rest of the request."""
    assert start(way, context='{"a":1' + " " * (size - 1024) + "}").context == {"a": 1}


def key(way, length):
    assert start(way, key="é" * length).key == "é" * length


def children(way, count):
    way.runtime.publish(workflow({"waiting": accepts(Go=step(to="done"))}, "item"))
    spawn = {"name": "spawn", "start": {"workflow": "item", "forEach": "context.items"}}
    parent = start(way, opening_with(spawn), compact({"items": [0] * count}))
    assert len(way.runtime.get_children(parent.uuid)) == count


def generations(way, count):
    """A worker meets this one, so the refusal is the error of the last child's execution."""
    spawn = {
        "name": "spawn",
        "start": {"workflow": "order", "forEach": "[1] if context.left > 0 else []"}
        | {"context": {"left": "context.left - 1"}},
    }
    line = [start(way, opening_with(spawn), compact({"left": count}), key=str(count))]
    while way.runtime.process_pending_executions().processed:
        line[1:] = _descendants(way.runtime, line[0])
        if error := way.runtime.list_executions(line[-1].uuid)[0].last_error:
            raise Refused(error)
    assert [each.current_state for each in line] == ["done"] * (1 + count)


def _descendants(runtime, instance):
    return [
        each
        for child in runtime.get_children(instance.uuid)
        for each in (child, *_descendants(runtime, child))
    ]


class Limit(NamedTuple):
    attempt: Callable
    most: int
    far_over: int
    words: str
    interfaces: tuple = (Python, Api, Pages, CommandLine)


LIMITS = [
    Limit(definition_size, 2 * MEGABYTE, 7 * MEGABYTE, "limit of 2 MB"),
    Limit(yaml_aliases, 2_048_000, 10**15, "limit of 2 MB"),
    Limit(states, 2_000, 100_000, "limit of 2,000"),
    Limit(states_in_a_tree, 2_000, 100_000, "limit of 2,000", (Python,)),
    Limit(state_depth, 20, 30, "limit of 20 levels", (Python, Api)),
    Limit(shared_moves, 100_000, 10_000_000, "limit of 100,000", (Python,)),
    Limit(always_loop, 1_998, 1_999, "would loop forever", (Python,)),
    Limit(definition_nesting, 64, 500_000, "limit of 64"),
    Limit(state_name, 200, 400_000, "limit of 200"),
    Limit(expression, 2_000, 2_000_000, "limit of 2,000"),
    Limit(placeholders, 20_000, 100_000, "limit of 20,000 expressions", (Python,)),
    Limit(all_expressions, 500_000, 2_000_000, "limit of 500,000 characters", (Python,)),
    Limit(mistakes, 0, 900_000, "limit of 5,000 errors", (Python, Pages)),
    Limit(context_size, 4 * MEGABYTE, 7 * MEGABYTE, "limit of 4 MB"),
    Limit(context_nesting, 64, 500_000, "limit of 64"),
    Limit(request_size, 8 * MEGABYTE, 40 * MEGABYTE, "limit of 8 MB", (Api, Pages, CommandLine)),
    Limit(key, 200, 1_000_000, "limit of 200"),
    Limit(children, 10_000, 200_000, "limit of 10,000 children"),
    Limit(generations, 20, 1_000_000, "limit of 20 generations"),
]


def refusal(interface, attempt, size, url, folder):
    """What the user is told, or None if it worked."""
    try:
        attempt(interface(url, folder), size)
    except Refused as refused:
        return str(refused)
    return None
