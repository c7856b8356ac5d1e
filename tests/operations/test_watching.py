"""Counts, the worker's health and an instance's timeline."""

from datetime import timedelta

import pytest

from statedeck.operations.instances import timeline
from statedeck.operations.monitor import counts
from statedeck.operations.monitor.health import worker_health
from statedeck.records import Heartbeat
from tests.web.support import SHOP, open_shop


@pytest.fixture
def runtime(database_url, open_runtime):
    return open_shop(open_runtime(database_url))


def test_counts_keep_versions_apart(runtime):
    runtime.trigger_event(runtime.create_instance("shop").uuid, "Pay")
    runtime.publish(SHOP | {"initialState": "held"})
    for _ in range(2):
        runtime.create_instance("shop")

    counted = counts.SharedCounts(runtime).of("shop")

    assert (counted.by_state(1), counted.by_state(2)) == ({"paid": 1}, {"held": 2})
    assert [
        counted.total(active=True),
        counted.total(active=False),
        counted.total(active=True, version=1),
    ] == [2, 1, 0]


def test_a_worker_that_falls_silent_no_longer_counts_as_running(runtime, clock):
    seen = clock.now()
    runtime.store.save_heartbeat(Heartbeat("w", seen, stopped=False), seen - timedelta(days=1))
    runtime.create_instance("shop")
    assert worker_health(runtime) == (1, seen, 0)

    clock.advance(hours=1)

    assert worker_health(runtime) == (0, seen, 1)


def test_the_timelines_pages_hold_everything_once_and_in_order(runtime, clock, monkeypatch):
    monkeypatch.setattr(timeline, "PAGE_SIZE", 2)
    instance = runtime.create_instance("shop")
    happened = ["step", "attempt", "step", "audit", "step", "attempt", "step", "step", "attempt"]
    for kind in happened:
        clock.advance(seconds=1)
        if kind == "step":
            runtime.trigger_event(instance.uuid, "Note")
        elif kind == "audit":
            runtime.postpone_timeout(instance.uuid, clock.now() + timedelta(days=1))
        else:
            with pytest.raises(RuntimeError):
                runtime.trigger_event(instance.uuid, "Note", "crash")

    pages = [timeline.timeline_of(runtime, instance)]
    while pages[-1].older_offset:
        pages.append(timeline.timeline_of(runtime, instance, pages[-1].older_offset))

    assert [kind for page in pages for kind, _ in page.entries] == [*reversed(happened), "creation"]


def test_the_last_change_names_a_timeout_or_whoever_postponed_it(runtime, clock):
    uuid = runtime.create_instance("shop").uuid
    postponed = runtime.postpone_timeout(uuid, clock.now() + timedelta(days=1), actor="ada")
    assert timeline.last_change(runtime, postponed) == 'ada changed its timeout. It is in "open".'

    clock.advance(days=2)
    runtime.process_expired_workflows()

    expired = runtime.get_instance(uuid)
    assert timeline.last_change(runtime, expired) == 'Its timeout sent "Expire", and it is now in "expired".'
