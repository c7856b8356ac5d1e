"""Strategies for small workflows and statecharts with every kind of rule, and for scenarios to play."""

from hypothesis import strategies as st

from statedeck.definition.tree import walk_states

STATES = ["a", "b", "c", "d"]
EVENTS = ["Go", "Other", "Shared"]
COMMANDS = ["first", "second", "optional"]
BEST_EFFORT = "optional"
GUARDS = ["may", "should"]

_states = st.sampled_from(STATES)
_guards = st.sampled_from(
    [
        *({"name": name} for name in GUARDS),
        {"name": "isEven", "when": "context.n % 2 == 0"},
        {"name": "isLarge", "when": "subject != null and subject.amount > 5"},
    ]
)
_commands = st.sampled_from(
    [
        *({"name": name} for name in COMMANDS),
        {"name": "count", "set": {"n": "context.n + 1"}},
        {"name": "stamp", "set": {"seen": "[now, metadata.owner]"}},
        {"name": "copy", "set": {"copied": "context.mark"}},  # A fault until a mock has set it.
    ]
)
_branches = st.lists(st.fixed_dictionaries({"guard": _guards, "targetState": _states}), max_size=2)
_timeouts = st.sampled_from([{"afterMinutes": 20}, {"afterHours": 1}, {"at": "context.due"}])


def _sometimes(draw, one_in):
    return draw(st.integers(1, one_in)) == one_in


@st.composite
def _transitions(draw, is_event):
    body = {"commands": draw(st.lists(_commands, max_size=3))}
    if _sometimes(draw, 3):
        body["branches"] = draw(_branches)
    if not body["commands"] or not _sometimes(draw, 4):
        body["targetState"] = draw(_states)
    if not _sometimes(draw, 3):
        body["errorState"] = draw(_states)
    if is_event and _sometimes(draw, 3):
        body["guard"] = draw(_guards)
    return body


def _only_onward(on_enter, state):
    """Validation refuses a loop of onEnter, except through a branch."""
    return {key: value for key, value in on_enter.items() if not key.endswith("State") or value > state}


@st.composite
def definitions(draw):
    states = {}
    for name in STATES:
        state = states[name] = {"events": {event: draw(_transitions(True)) for event in EVENTS[:2]}}
        if not _sometimes(draw, 3):
            state["events"]["Wait"] = {**draw(_transitions(True)), "timeout": draw(_timeouts)}
        if _sometimes(draw, 3):
            state["onEnter"] = _only_onward(draw(_transitions(False)), name)
        if _sometimes(draw, 4):
            state["context"] = {"place": name, "n": 1}
    return {"initialState": "a", "states": states, "events": {"Shared": draw(_transitions(True))}}


def _shape(draw, name, depth, is_parent=False, is_region=False):
    """A state and all inside it, with no transitions yet. A child's name starts with its parent's."""
    if depth == 0 or not (is_parent or _sometimes(draw, 3)):
        return {}
    is_parallel = depth > 1 and not _sometimes(draw, 3) and not is_region
    inside = {name + n: _shape(draw, name + n, depth - 1, is_parallel, is_parallel) for n in "12"}
    if not is_parallel and draw(st.booleans()):
        inside[name + "f"] = {"final": True}
    if draw(st.booleans()):
        inside[name + "h"] = {"history": draw(st.sampled_from(["shallow", "deep"]))}
    return {"states": inside} | ({"parallel": True} if is_parallel else {})


@st.composite
def statecharts(draw):
    """Some have a loop that validation refuses."""
    shapes = {"a": _shape(draw, "a", 3, is_parent=True), "b": _shape(draw, "b", 2), "c": {}}
    document = {"initialState": "a", "states": shapes}
    states = {at[-1]: body for at, body in walk_states(document)}

    def target(source):
        near = [name for name in states if name[:-1] == source[:-1]]
        name = draw(st.sampled_from(list(states) if _sometimes(draw, 6) else near))
        if states[name].get("parallel") and draw(st.booleans()):
            return [name + "12", name + "22"]
        return name

    def branch(source):
        body = {"guard": draw(_guards), "commands": draw(st.lists(_commands, max_size=1))}
        return body if body["commands"] and _sometimes(draw, 4) else body | {"targetState": target(source)}

    def transition(source, is_event):
        body = draw(_transitions(is_event))
        body["commands"] = body["commands"][:2]
        if "branches" in body:
            body["branches"] = [branch(source) for _ in body["branches"]]
        if "targetState" in body:
            body["targetState"] = target(source)
            if body.get("branches") and _sometimes(draw, 3):
                body = {"branches": body["branches"]}
        if "errorState" in body:
            body["errorState"] = draw(st.sampled_from([source, "c", *states]))
        if is_event and _sometimes(draw, 8):
            body["input"] = {"properties": {"amount": {"maximum": draw(st.sampled_from([7, 8]))}}}
        return body | ({"reenter": False} if "states" in states[source] and _sometimes(draw, 3) else {})

    for name, state in states.items():
        if "history" in state:
            continue
        is_leaf = "states" not in state
        sent = [event for event in EVENTS[:2] if name == "c" or _sometimes(draw, 3) != is_leaf]
        state["events"] = {event: transition(name, True) for event in sent}
        for event in ("Wait", "Nag"):
            if _sometimes(draw, 4):
                state["events"][event] = transition(name, True) | {"timeout": draw(_timeouts)}
                state["events"][event].pop("input", None)
        if _sometimes(draw, 5):
            state["onEnter"] = {"commands": [draw(_commands)], "errorState": "c"} if name != "c" else {}
            state["onEnter"]["branches"] = [branch(name)]
        if _sometimes(draw, 6):
            state["onExit"] = {"commands": [draw(_commands)]}
        if _sometimes(draw, 8):
            state["always"] = [
                {"guard": {"name": draw(st.sampled_from(GUARDS))}, "targetState": target(name)}
            ]
        if any(other.startswith(name) and other.endswith("f") for other in states) and not is_leaf:
            state["onDone"] = transition(name, False)
        if _sometimes(draw, 6):
            state["context"] = {"place": name, "n": 1}
    return document | {"events": {"Shared": {"targetState": target("c")}}}


_command_answers = st.sampled_from(
    [
        {},
        {"code": "DONE", "set": {"mark": 1}},
        {"set": {"mark": {"deep": [1.5, None]}}, "metadata": {"id": 7}},
        {"ok": False, "code": "NO", "message": "Refused", "set": {"mark": False}},
        {"raises": "Broken", "set": {"half": True}},
    ]
)
_guard_answers = st.sampled_from([True, False, True, False, {"raises": "Unsure"}])
_sends = st.fixed_dictionaries(
    {"send": st.sampled_from([*EVENTS, "Wait"])},
    optional={"subject": st.builds(dict, amount=st.integers(0, 9))},
)
_advances = st.builds(dict, advance=st.just("deadline") | st.builds(dict, minutes=st.integers(0, 150)))


@st.composite
def scenarios(draw, is_gentle=False):
    """A statechart calls more handlers in a step, so with many faults it would hardly move."""
    commands = {name: draw(st.lists(_command_answers, min_size=1, max_size=5)) for name in COMMANDS}
    commands[BEST_EFFORT] = [{**answer, "bestEffort": True} for answer in commands[BEST_EFFORT]]
    guards = {name: draw(st.lists(_guard_answers, min_size=1, max_size=5)) for name in GUARDS}
    context = {"n": 0, "due": "2030-01-01T01:30:00Z"}
    if is_gentle:
        context["mark"] = 0
        commands = {
            name: [*answers, {"bestEffort": name == BEST_EFFORT}] for name, answers in commands.items()
        }
        guards = {name: [*answers, True, False] for name, answers in guards.items()}
    return {
        "start": {"context": context, "metadata": {"owner": "ana"}},
        "mocks": {"commands": commands, "guards": guards},
        "steps": draw(st.lists(_sends | _advances, min_size=4, max_size=12)),
    }
