"""Trees of states: who takes an event, in which order commands run, and where a failure leads."""

import pytest

from statedeck import CommandFailureError, CommandResult, OnEnterDepthExceededError, engine, load_definition
from statedeck.errors import InvalidEventError, InvalidInputError
from statedeck.records import Children, Taken
from tests.engine.support import HOUR, NOBODY, NOW, Script, new

YES, NO = {"name": "always"}, {"name": "never"}


def run(*names):
    return {"commands": [{"name": name} for name in names]}


def to(target, *commands, **more):
    return {"targetState": target, **(run(*commands) if commands else {}), **more}


def logged(name, **state):
    return {"onEnter": run(f"+{name}"), "onExit": run(f"-{name}"), **state}


def regions(**states):
    return {"parallel": True, "states": states}


def parent(**states):
    return {"states": states}


class Chart:
    """One instance of a workflow that starts in the first of these states. The command "no" is not ok."""

    def __init__(self, root_events=None, /, **states):
        document = {"name": "chart", "initialState": next(iter(states)), "states": states}
        self.rules = load_definition(document | ({"events": root_events} if root_events else {}))
        self.script = Script(no=lambda ctx: CommandResult(ok=False, code="NO"))
        self.keep(engine.create(self.rules, new(self.rules), NOBODY, self.script))

    def keep(self, result):
        self.run, self.instance = result, result.instance
        self.log = self.instance.context.pop("done", [])
        self.leaves = self.instance.active_states
        return self

    def send(self, name="Go"):
        event = engine.find_event(self.rules, self.instance, name)
        return self.keep(engine.trigger(self.rules, self.instance, event, NOBODY, self.script))

    def expire(self):
        self.script.now = lambda at=self.instance.expires_at: at
        return self.keep(engine.expire(self.rules, self.instance, self.script))

    @property
    def steps(self):
        return [(step.event_name, step.outcome) for step in self.run.history]


def test_states_are_left_inside_out_and_entered_outside_in_around_the_event_s_commands():
    chart = Chart(
        a=logged("a", **regions(a1=logged("a1", events={"Go": to("b2", "go")}), a2=logged("a2"))),
        b=logged("b", **regions(b1=logged("b1"), b2=logged("b2"))),
    )
    assert (chart.log, chart.instance.current_state) == (["+a", "+a1", "+a2"], "a")

    assert chart.send().log == ["-a2", "-a1", "-a", "go", "+b", "+b1", "+b2"]


def test_commands_that_decide_a_branch_run_before_anything_is_left():
    event = {**run("decide"), "branches": [{"guard": YES, **to("b", "chosen")}]}

    assert Chart(a=logged("a", events={"Go": event}), b=logged("b")).send().log == [
        "decide",
        "-a",
        "chosen",
        "+b",
    ]


def test_one_event_moves_several_regions_in_one_step():
    chart = Chart(
        both=regions(
            left=parent(l1={"events": {"Go": to("l2")}}, l2={}),
            right=parent(r1={"events": {"Go": to("r2")}}, r2={}),
        )
    ).send()
    (step,) = chart.run.history

    assert (chart.leaves, step.from_state, step.to_state) == (["l2", "r2"], "both", "both")
    assert step.details.taken == (Taken("l1", "Go", ("l2",)), Taken("r1", "Go", ("r2",)))
    assert (step.details.left, step.details.entered) == (("r1", "l1"), ("l2", "r2"))


@pytest.mark.parametrize(
    ("inner", "outer", "ends_in", "outcome"),
    [
        (to("second", guard=YES), to("out"), "second", "success"),
        (to("second", guard=NO), to("out"), "out", "success"),
        ({"branches": [{"guard": NO, **to("second")}]}, to("out"), "out", "success"),
        ({"branches": [{"guard": NO, **to("second")}]}, to("out", guard=NO), "first", "success"),
        (to("second", guard=NO), to("out", guard=NO), "first", "guard-rejected"),
    ],
)
def test_an_event_passes_outwards_until_something_takes_it(inner, outer, ends_in, outcome):
    box = {"events": {"Go": outer}, **parent(first={"events": {"Go": inner}}, second={})}

    chart = Chart(box=box, out={}).send()

    assert (chart.leaves, chart.steps) == ([ends_in], [("Go", outcome)])


def test_screening_gives_the_verdicts_up_to_the_first_that_lets_the_event_in():
    first = {"events": {"Go": to("out", guard=NO)}}
    chart = Chart(box={"events": {"Go": to("out", guard=YES)}, **parent(first=first)}, out={})
    event = engine.find_event(chart.rules, chart.instance, "Go")

    assert engine.screen(chart.rules, chart.instance, event, NOBODY, chart.script) == (None, (False, True))


def test_an_event_that_passes_outwards_must_fit_the_input_there():
    outer = to("out", input={"type": "object", "required": ["why"]})
    chart = Chart(box={"events": {"Go": outer}, **parent(a={"events": {"Go": to("out", guard=NO)}})}, out={})

    with pytest.raises(InvalidInputError, match="why"):
        chart.send()


def test_an_event_never_passes_outwards_to_a_join():
    box = {"events": {"Go": to("out", join="all")}, **parent(a={"events": {"Go": to("out", guard=NO)}})}

    assert Chart(box=box, out={}).send().steps == [("Go", "guard-rejected")]


def test_a_root_event_is_offered_inside_a_parent_unless_an_active_state_replaces_it():
    right = parent(r1={"events": {"Stop": to("r2", guard=NO), "Go": to("r2")}}, r2={})
    chart = Chart({"Stop": to("stopped")}, both=regions(left={}, right=right), stopped={})

    assert chart.send("Stop").steps == [("Stop", "guard-rejected")]
    assert chart.send().send("Stop").leaves == ["stopped"]
    with pytest.raises(InvalidEventError, match="finished"):
        chart.send("Stop")


def test_of_two_transitions_that_conflict_the_earlier_region_wins_but_not_over_a_descendant():
    def leaves(left, both):
        right = parent(r1={"events": {"Go": to("r2")}}, r2={})
        return (
            Chart(both={"events": both, **regions(left={"events": left}, right=right)}, out={}).send().leaves
        )

    assert leaves({"Go": to("out")}, {}) == ["out"]
    assert leaves({}, {"Go": to("out")}) == ["left", "r2"]


@pytest.mark.parametrize(("reenter", "log"), [(True, ["-a", "-box", "+box", "+b"]), (False, ["-a", "+b"])])
def test_a_parent_s_event_leaves_it_unless_it_says_not_to(reenter, log):
    box = logged("box", events={"Go": to("b", reenter=reenter)}, **parent(a=logged("a"), b=logged("b")))

    assert Chart(box=box).send().log == log


@pytest.mark.parametrize(("history", "back_in"), [("deep", "b2"), ("shallow", "b1")])
def test_a_history_state_leads_to_where_its_parent_last_was(history, back_in):
    work = parent(a={"events": {"Go": to("b2")}}, b=parent(b1={}, b2={}), last={"history": history})
    chart = Chart(held={"events": {"Back": to("last")}}, work={"events": {"Hold": to("held")}, **work})

    assert chart.send("Back").leaves == ["a"]
    assert chart.send().send("Hold").send("Back").leaves == [back_in]


def test_on_done_is_taken_when_every_region_is_final():
    def region(name):
        return parent(**{f"{name} open": {"events": {name: to(f"{name} ok")}}, f"{name} ok": {"final": True}})

    chart = Chart(both={"onDone": to("signed", "tell"), **regions(a=region("A"), b=region("B"))}, signed={})

    assert chart.send("B").leaves == ["A open", "B ok"]
    assert chart.send("A").steps == [("A", "success"), ("onDone", "success")]
    assert (chart.leaves, chart.log, chart.instance.configuration) == (["signed"], ["tell"], None)


def test_always_is_asked_after_an_event_that_stays():
    count = {"commands": [{"name": "count", "set": {"n": "context.n + 1"}}]}
    enough = {"guard": {"name": "enough", "when": "context.n >= 2"}, **to("full")}
    chart = Chart(filling={"context": {"n": 0}, "events": {"Go": count}, "always": [enough]}, full={})

    assert chart.send().leaves == ["filling"]
    assert (chart.send().leaves, chart.steps) == (["full"], [("Go", "success"), ("always", "success")])


def test_a_cycle_that_guards_hide_stops_at_the_depth_limit():
    with pytest.raises(OnEnterDepthExceededError):
        Chart(a={"always": [{"guard": YES, **to("b")}]}, b={"always": [{"guard": YES, **to("a")}]})


def test_all_entry_commands_run_before_the_innermost_destination_and_then_the_parent_s():
    box = {"onEnter": to("out", "+box"), **parent(a={"onEnter": to("b", "+a")}, b=logged("b"))}

    chart = Chart(box=box, out={})

    assert (chart.log, chart.leaves) == (["+box", "+a", "+b", "-b"], ["out"])


def test_a_parent_s_on_enter_can_choose_its_child():
    box = {"onEnter": {**run("+box"), "branches": [{"guard": YES, **to("b")}]}, **parent(a={}, b={})}

    assert (Chart(box=box).log, Chart(box=box).leaves) == (["+box"], ["b"])


def test_a_failed_entry_takes_its_error_state_before_any_other_destination():
    box = {"onEnter": {**run("no"), "errorState": "out"}, **parent(a={"onEnter": to("b")}, b=logged("b"))}

    chart = Chart(box=box, out={})

    assert (chart.leaves, chart.log, chart.run.failure.error_code) == (["out"], [], "NO")


def failing(event, *, box=None, a=None):
    inside = parent(a={"events": {"Go": event}, **(a or {})}, mend=logged("mend"))
    return Chart(box={**(box or {}), **inside}, out={})


def test_a_failure_leaves_only_what_its_error_state_needs_left():
    chart = failing(to("out", "no", errorState="mend"), box={"onEnter": run("+box")}, a=logged("a")).send()

    assert (chart.log, chart.run.left, chart.steps[0]) == (["-a", "+mend"], ["a"], ("Go", "failure"))


def test_a_parent_whose_on_exit_has_run_is_entered_again_for_an_error_state_inside_it():
    chart = failing(to("out", "no", errorState="mend"), box=logged("box")).send()

    assert (chart.log, chart.leaves) == (["-box", "+box", "+mend"], ["mend"])


def test_a_failing_on_exit_takes_the_transition_s_error_state_and_skips_its_commands():
    chart = failing(to("out", "ship", errorState="mend"), a={"onExit": run("no", "later")}).send()

    assert (chart.log, chart.leaves) == (["+mend"], ["mend"])
    assert [(each.name, each.state, each.is_on_exit) for each in chart.run.history[0].details.commands] == [
        ("no", "a", True)
    ]


@pytest.mark.parametrize(
    "event",
    [to("out"), {**run("no"), "errorState": "mend"}, {"branches": [{"guard": YES, **to("out", "no")}]}],
    ids=["no error state", "on the way to the error state", "in a branch"],
)
def test_a_failure_with_nowhere_to_go_rolls_everything_back(event):
    with pytest.raises(CommandFailureError):
        failing(event, a={} if "branches" in event else {"onExit": run("no")}).send()


def test_an_error_route_out_of_a_parallel_state_overrules_the_other_regions():
    left = parent(l1={"events": {"Go": to("l2")}}, l2=logged("l2"))
    right = parent(r1={"events": {"Go": to("r2", "no", errorState="out")}}, r2={})

    chart = Chart(both=regions(left=left, right=right), out={}).send()

    assert (chart.leaves, chart.log) == (["out"], [])
    assert chart.run.history[0].details.taken == (Taken("r1", "Go", ("out",), has_failed=True),)


def after(hours, **event):
    return {"timeout": {"afterHours": hours}, **event}


def test_a_reminder_repeats_while_its_parent_s_deadline_runs_on():
    waiting = {"events": {"Remind": after(2, **run("remind")), "Go": to("second")}}
    box = {"events": {"Escalate": after(5, **to("late"))}, **parent(first=waiting, second={})}
    chart, moved = Chart(box=box, late={}), Chart(box=box, late={}).send()

    fired = [(chart.instance.expires_at - NOW, chart.expire().steps[0][0]) for _ in range(3)]

    assert fired == [(2 * HOUR, "Remind"), (4 * HOUR, "Remind"), (5 * HOUR, "Escalate")]
    assert (chart.instance.expires_at, moved.instance.expires_at) == (None, NOW + 5 * HOUR)


def test_a_timer_takes_only_its_own_transition_and_a_rejection_disarms_only_it():
    left = {"events": {"Tick": after(1, guard=NO, **to("out"))}}
    right = {"events": {"Tick": after(3, **run("right"))}}
    chart = Chart(both={"events": {"Tick": to("out")}, **regions(left=left, right=right)}, out={})

    assert chart.expire().steps == [("Tick", "guard-rejected")]
    assert [timer.expires_at for timer in engine.timers_of(chart.rules, chart.instance)] == [
        None,
        NOW + 3 * HOUR,
    ]
    assert (chart.expire().log, chart.leaves) == (["right"], ["left", "right"])


def test_children_are_marked_with_the_region_that_started_them():
    chart = Chart(
        both={"events": {"Top": run("spawn")}, **regions(a={}, b=parent(b1={"events": {"Go": run("spawn")}}))}
    )
    chart.script = Script(
        spawn=lambda ctx: engine.CommandOutput(CommandResult(ok=True), (Children("job", [{}]),))
    )

    assert [chart.send(name).run.children[0].region for name in ("Go", "Top")] == ["b", None]


def test_a_handler_sees_the_old_states_until_the_new_ones_are_entered():
    chart = Chart(a={"onExit": run("look"), "events": {"Go": to("b", "look")}}, b={"onEnter": run("look")})
    chart.script = Script(look=lambda ctx: ctx.context.setdefault("done", []).append(ctx.is_active("b")))

    assert chart.send().log == [False, False, True]


def test_a_configuration_fits_only_a_tree_in_which_it_is_whole():
    instance = Chart(both=regions(a={}, b={})).instance

    def fits(**states):
        return engine.fits(Chart(**states).rules, instance)

    assert fits(both=regions(b={}, a={}), other={})
    assert not any([fits(both=regions(a={}, b={}, c={})), fits(both=parent(a={}, b={})), fits(both={})])
