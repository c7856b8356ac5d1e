"""Definitions of any size, in shapes that strain different things."""

import random
from itertools import pairwise

from benchmarks.editing import chain


def dense(size):
    """Six events a state, most of them to anywhere."""
    chance = random.Random(size)

    def events(number):
        targets = [number + 1, *(chance.randrange(size) for _ in range(5))]
        return {f"E{number}.{place}": {"targetState": f"s{to}"} for place, to in enumerate(targets)}

    return _workflow({f"s{n}": {"events": events(n)} for n in range(size - 1)} | {f"s{size - 1}": {}})


def hub(size):
    """One state leads to all the others, and they lead back. A root event is offered in each."""
    spokes = {f"desk {n}": {"events": {f"Return{n}": {"targetState": "hub"}}} for n in range(size - 2)}
    ways_out = {f"To {name}": {"targetState": name} for name in spokes}
    states = {"hub": {"events": ways_out}, **spokes, "closed": {}}
    return _workflow(states) | {"events": {"Close": {"targetState": "closed"}}}


def long_names(size):
    """They are near the limit, and differ only at their ends. The last tenth cannot be reached."""
    names = [f"{'awaiting the second review, 審査 ' * 5}{n}" for n in range(size)]
    states = {
        name: {"events": {f"On to {to}"[-150:].strip(): {"targetState": to}}}
        for name, to in pairwise(names[: size * 9 // 10])
    }
    return _workflow({name: states.get(name, {}) for name in names})


def durable(size):
    """States that call out alternate with states that start children and join them."""

    def calling(number, onward):
        url = f"https://pay.example.com/{number}/${{context.id}}"
        call = {"name": "call", "http": {"url": url, "json": {"total": "${context.total}"}, "saveAs": "paid"}}
        late = {"timeout": {"afterHours": 1}, "targetState": onward}
        return {"events": {"Pay": {"commands": [call], "targetState": onward}, "Late": late}}

    def joining(number, onward):
        start = {"workflow": "child", "forEach": "context.lines", "context": {"line": "item"}}
        branch = {"guard": {"name": "many", "when": f"len(subject) > {number}"}, "targetState": "done"}
        return {
            "onEnter": {"commands": [{"name": "split", "start": start}]},
            "events": {"Joined": {"join": "all", "branches": [branch], "targetState": onward}},
        }

    names = [*(f"stage {n}" for n in range(size - 1)), "done"]
    states = {names[n]: (calling, joining)[n % 2](n, names[n + 1]) for n in range(size - 1)}
    return _workflow(states | {"done": {}})


def _workflow(states):
    return {"name": "wide", "initialState": next(iter(states)), "states": states}


def one_of_a_kind(document, name):
    """The name goes on an arrow too, since layouts are cached by what they show."""
    first = document["initialState"]
    document["states"][first]["events"][name] = {"targetState": first}
    return document | {"name": name}


SHAPES = {"chain": chain, "dense": dense, "hub": hub, "long": long_names, "durable": durable}
