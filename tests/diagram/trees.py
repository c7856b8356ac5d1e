"""Trees of states to draw."""

import random

from statedeck import load_definition


def events(**ways):
    bodies = {name: way if isinstance(way, dict) else {"targetState": way} for name, way in ways.items()}
    return {"events": bodies}


def commands(*names):
    return {"commands": [{"name": name} for name in names]}


DEAL = {
    "name": "deal",
    "initialState": "draft",
    "states": {
        "draft": events(Submit="review", Hurry={"targetState": ["legal ok", "scanning"]}),
        "review": {
            "parallel": True,
            "onEnter": commands("notify"),
            "onExit": commands("closeTickets"),
            "onDone": {"targetState": "signing"},
            **events(Restart="review", Expire={"timeout": {"afterDays": 5}, "targetState": "draft"}),
            "states": {
                "legal": {
                    **events(Reset={"targetState": "reading", "reenter": False}),
                    "states": {
                        "reading": events(Approve="legal ok", Reject="rejected", Again="legal"),
                        "legal ok": {"final": True},
                    },
                },
                "security": {"states": {"scanning": events(Clear="secure"), "secure": {"final": True}}},
            },
        },
        "signing": {
            **events(Pause="paused"),
            "states": {
                "ours": events(Sign="theirs"),
                "theirs": events(Sign="signed"),
                "last": {"history": "deep", "targetState": "theirs"},
            },
        },
        "paused": events(Resume="last"),
        "signed": {},
        "rejected": {},
    },
}


def random_tree(seed, size, far=0.3):
    """`far` is the share of arrows that lead anywhere, and not to a sibling."""
    chance = random.Random(seed)
    document = {"name": "random", "initialState": "state 0"}
    bodies, parents, depths = {None: document}, {}, {None: 0}
    for number in range(size):
        name = f"state {number}"
        holders = [each for each in parents if "states" in bodies[each] and depths[each] < 6]
        parent = chance.choice(
            holders if holders and chance.random() < 0.6 else [None, *list(bodies)[: size // 2]]
        )
        bodies[name] = bodies[parent].setdefault("states", {})[name] = {}
        parents[name], depths[name] = parent, depths[parent] + 1
    for name, parent in parents.items():
        if len(bodies[name].get("states", ())) > 1 and chance.random() < 0.3:
            bodies[name]["parallel"] = True
        near = list(bodies[parent]["states"])
        targets = (chance.choice(list(parents) if chance.random() < far else near) for _ in range(2))
        bodies[name] |= events(**{f"Go {chance.randrange(size)}": target for target in targets})
    return load_definition(document)
