"""Strategies for small workflows that use every kind of rule, and for scenarios to play on them."""

from hypothesis import strategies as st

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
def scenarios(draw):
    commands = {name: draw(st.lists(_command_answers, min_size=1, max_size=5)) for name in COMMANDS}
    commands[BEST_EFFORT] = [{**answer, "bestEffort": True} for answer in commands[BEST_EFFORT]]
    guards = {name: draw(st.lists(_guard_answers, min_size=1, max_size=5)) for name in GUARDS}
    return {
        "start": {"context": {"n": 0, "due": "2030-01-01T01:30:00Z"}, "metadata": {"owner": "ana"}},
        "mocks": {"commands": commands, "guards": guards},
        "steps": draw(st.lists(_sends | _advances, min_size=4, max_size=12)),
    }
