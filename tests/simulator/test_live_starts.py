"""A simulation that begins as a schedule or a live instance does goes on just as the real one does."""

from collections import Counter

import pytest

from statedeck import InvalidArgumentError, WorkflowInstanceBusyError
from statedeck.design import parse_edit
from statedeck.operations.authoring.publishing import edit_draft
from statedeck.records import due_at
from statedeck.runtime.scheduled import key_and_metadata, start_scheduled
from statedeck.testing import simulate
from tests.simulator.support import Tab
from tests.support.principals import admin

REPORT = {
    "name": "report",
    "schedule": {"cron": "0 9 * * *"},
    "initialState": "making",
    "states": {
        "making": {
            "onEnter": {
                "commands": [{"name": "note", "set": {"by": "trigger.source"}}, {"name": "send"}],
                "targetState": "sent",
            }
        },
        "sent": {},
    },
}
PARCEL = {
    "name": "parcel",
    "initialState": "packing",
    "states": {
        "packing": {"onEnter": {"commands": [{"name": "pack"}], "targetState": "moving"}},
        "moving": {
            "events": {
                "Arrive": {"targetState": "arrived"},
                "Lose": {"timeout": {"afterHours": 48}, "targetState": "lost"},
            }
        },
        "arrived": {},
        "lost": {},
    },
}
SPLIT = {"workflow": "parcel", "forEach": "context.items", "context": {"item": "item"}}
TALLY = {"lost": "pluck(where(subject, 'state', 'lost'), 'context.item')"}
ORDER = {
    "name": "order",
    "initialState": "new",
    "states": {
        "new": {
            "events": {
                "Ship": {
                    "guard": {"name": "mayShip"},
                    "commands": [
                        {"name": "charge"},
                        {"name": "split", "start": SPLIT},
                        {"name": "send"},
                        {"name": "note", "set": {"to": "subject.to"}},
                    ],
                    "targetState": "shipping",
                },
                "Drop": {"targetState": "done"},
            }
        },
        "shipping": {
            "events": {
                "Finish": {
                    "join": "all",
                    "commands": [{"name": "tally", "set": TALLY}],
                    "targetState": "back",
                }
            }
        },
        "back": {
            "events": {"Again": {"commands": [{"name": "split", "start": SPLIT}], "targetState": "shipping"}}
        },
        "done": {},
    },
}
DOWN = {"commands": {"send": {"raises": "down"}}}


class World:
    """The real runtime, whose commands named in `down` raise."""

    def __init__(self, runtime, clock, client):
        self.runtime, self.clock, self.client = runtime, clock, client
        self.down, self.called = set(), Counter()
        runtime.guard("mayShip")(lambda *_: True)
        for name in ("charge", "send", "pack"):
            runtime.command(name)(self._command(name))
        for definition in (PARCEL, ORDER, REPORT):
            runtime.publish(definition)

    def _command(self, name):
        def command(subject, ctx):
            self.called[name] += 1
            if name in self.down:
                raise RuntimeError("down")
            if name == "charge":
                ctx.context["receipt"] = {"number": 7, "token": "hunter22"}

        return command

    def work(self):
        runtime = self.runtime
        steps = runtime.process_pending_executions, runtime.process_joins, runtime.process_expired_workflows
        while any(step().processed for step in steps):
            pass

    def order(self):
        return self.runtime.create_instance("order", {"items": ["lamp", "desk", "rug"]}, key="O-1").uuid

    def queue_shipping(self):
        uuid = self.order()
        self.down.add("send")
        execution = self.runtime.enqueue_event(uuid, "Ship", {"to": "Oslo"}, idempotency_key="once")
        self.work()
        return uuid, execution.uuid

    def retry(self, execution):
        self.clock.set(self.runtime.get_execution(execution).available_at)
        self.work()

    def start(self, reference="O-1"):
        draft = self.client.post("/api/drafts", json=ORDER).json["id"]
        self.called.clear()
        response = self.client.get(f"/api/drafts/{draft}/scenario-start?instance={reference}")
        assert response.status_code == 200 and "hunter22" not in response.text, response.text
        return response.json

    def standing(self, uuid):
        instance = self.runtime.get_instance(uuid)
        runs = [each for each in self.runtime.list_executions(uuid, 1) if each.result is None]
        due = next(
            (each.available_at if each.status == "pending" else None for each in runs), due_at(instance)
        )
        children = [each.current_state for each in self.runtime.get_children(uuid)]
        return instance.current_state, self.runtime.options.masker.mask(instance.context), due, children


def standings(simulation):
    return [(s.state, s.context, s.due_at, [each.state for each in s.children]) for s in simulation.steps]


@pytest.fixture
def world(runtime, clock, client):
    return World(runtime, clock, client)


def test_a_scheduled_start_that_raises_is_retried(world):
    tab = Tab(world.client, "/workflows/report/design?tab=simulate")
    tab.press("Apply", {"command.send": "raises", "context": "", "metadata": _metadata(tab)})
    assert (tab.state, "waits to be tried again" in tab.page.text("busy")) == ("making", True)
    tab.press("Jump to the retry")
    assert tab.state == "sent"

    now = world.clock.advance(hours=9)
    key, metadata = key_and_metadata(now)
    world.down.add("send")
    uuid = start_scheduled(world.runtime, world.runtime.get_definition("report"), key, metadata).uuid
    world.work()
    real = [world.standing(uuid)]
    world.down.clear()
    world.retry(world.runtime.list_executions(uuid)[0].uuid)
    real.append(world.standing(uuid))

    start = {"at": now.isoformat(), "key": key, "metadata": metadata, "mocks": DOWN}
    assert standings(simulate(REPORT, {"start": start, "steps": [{"advance": "deadline"}]})) == real
    assert real[1][:2] == ("sent", {"by": "schedule"})


def _metadata(tab):
    return tab.page.text("start-metadata")


def test_a_live_parent_has_its_children_and_joins_on_them(world):
    uuid = world.order()
    world.runtime.trigger_event(uuid, "Ship", {"to": "Oslo"})
    world.work()
    lamp, desk, _ = world.runtime.get_children(uuid)
    world.runtime.trigger_event(lamp.uuid, "Arrive")
    world.clock.advance(hours=40)
    start, real = world.start(), [world.standing(uuid)]

    world.runtime.trigger_event(desk.uuid, "Arrive")
    world.work()
    real.append(world.standing(uuid))
    world.clock.advance(hours=8)
    world.work()
    real.append(world.standing(uuid))

    steps = [{"send": "Arrive", "child": 2}, {"advance": {"hours": 8}}]
    assert standings(simulate(ORDER, {"start": start, "steps": steps}, children=[PARCEL])) == real
    assert real[2][1]["lost"] == ["rug"]

    # With no definition of theirs, they are stand-ins, and those that had ended still have.
    simulated = simulate(ORDER, {"start": start, "steps": [{"end": "lost"}]})
    assert simulated.steps[1].context["lost"] == ["desk", "rug"]


def test_a_join_waits_for_a_busy_child_and_not_for_those_of_an_earlier_join(world):
    uuid = world.order()
    world.runtime.trigger_event(uuid, "Ship", {"to": "Oslo"})
    world.work()
    world.runtime.trigger_event(uuid, "Finish", override=True)
    world.down.add("pack")
    world.clock.advance(hours=1)
    world.runtime.trigger_event(uuid, "Again")
    world.work()
    start, real = world.start(), [world.standing(uuid)]

    world.down.clear()
    for duration in ({"seconds": 1}, {"hours": 47}, {"hours": 1}):
        world.clock.advance(**duration)
        world.work()
        real.append(world.standing(uuid))

    steps = [{"advance": {"seconds": 1}}, {"advance": {"hours": 47}}, {"advance": {"hours": 1}}]
    assert standings(simulate(ORDER, {"start": start, "steps": steps}, children=[PARCEL])) == real
    assert [state for state, *_ in real] == ["shipping"] * 3 + ["back"]
    assert real[3][1]["lost"] == ["lamp", "desk", "rug"]


def test_a_busy_instance_takes_no_event_and_goes_on_from_its_failing_command(world):
    uuid, execution = world.queue_shipping()
    world.retry(execution)
    start, real = world.start(), [world.standing(uuid)]

    with pytest.raises(WorkflowInstanceBusyError):
        world.runtime.trigger_event(uuid, "Drop")
    real.append(world.standing(uuid))
    world.retry(execution)
    real.append(world.standing(uuid))
    world.down.clear()
    world.retry(execution)
    real.append(world.standing(uuid))

    steps = [{"send": "Drop"}, {"advance": "deadline", "mocks": DOWN}, {"advance": "deadline"}]
    simulated = simulate(ORDER, {"start": start, "steps": steps}, children=[PARCEL])
    assert standings(simulated) == real
    assert "is busy" in simulated.steps[1].error
    called = sum((step.called for step in simulated.steps), Counter())
    assert called == world.called + Counter(note=1) == {"send": 2, "note": 1, "pack": 3}


def test_a_parked_instance_is_shown_with_its_error_and_can_be_retried_after_a_rename(world, drafts):
    uuid, execution = world.queue_shipping()
    while world.runtime.get_execution(execution).status != "parked":
        world.retry(execution)
    tab = Tab(world.client, "/workflows/order/design?tab=simulate")

    tab.press("Load", {"instance": "O-1"})
    assert "Ship is parked" in tab.page.text("busy") and "down" in tab.page.text("standing")
    offered = [
        select.get("name") for select in tab.page.all("form[@aria-label='Parked run']")[0].iter("select")
    ]
    assert offered == ["command.send", "command.note", "command.tally", "command.pack"]
    rename = parse_edit({"op": "rename", "path": ["states", "new", "events", "Ship"], "name": "Send"})
    edit_draft(world.runtime, drafts.of_workflow("order", "local"), rename, admin("local"))
    tab.restore()
    tab.press("Retry Send")

    assert (tab.state, "0 of 3 ended" in tab.page.text("children")) == ("shipping", True)
    assert world.runtime.get_instance(uuid).current_state == "new"


@pytest.mark.parametrize(
    ("start", "reason"),
    [
        ({"children": []}, 'needs a "state"'),
        ({"state": "new", "queued": {"event": "Shop"}}, 'has no event "Shop". Did you mean "Ship"'),
        ({"state": "new", "queued": {}}, "has no onEnter"),
        ({"state": "new", "queued": {"event": "Ship", "done": [{"name": "send"}]}}, 'runs "charge" here'),
        ({"state": "new", "children": [{"workflow": "parcel", "state": "lots"}]}, '"lots" is not a state'),
        ({"state": "new", "children": [{"workflow": "x", "state": "y"}] * 1001}, "limit of 1,000 children"),
    ],
)
def test_a_start_that_does_not_fit_is_refused(start, reason):
    with pytest.raises(InvalidArgumentError, match=reason):
        simulate(ORDER, {"start": start}, children=[PARCEL])
