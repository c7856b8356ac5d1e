import signal
import threading
from collections import Counter
from contextlib import ExitStack, contextmanager

import pytest

from statedeck import Worker
from statedeck.jobs.queue import work
from statedeck.operations import batches
from statedeck.operations.batches import Rearm, Send, running
from statedeck.operations.batches.job import Slice
from tests.batches.support import Shop, nonzero
from tests.runtime.support import wait_until
from tests.support.server import Process, clean_environment

APP = """
import os, time
from datetime import timedelta
from statedeck import Runtime

runtime = Runtime(os.environ["SHOP_DATABASE"], lease=timedelta(seconds=3))
runtime.guard("isAllowed")(lambda subject, ctx: True)

@runtime.command("charge")
def charge(subject, ctx):
    with open("charges", "a") as charges:
        charges.write(f"{ctx.instance_uuid} {os.getpid()}\\n")
    with open("charges") as charges:
        lines = charges.readlines()
    if len(lines) > 40 and lines[0].split()[1] == str(os.getpid()):
        time.sleep(600)  # The first worker is killed here.
"""


@contextmanager
def worker(runtime):
    (started := Worker(runtime)).start()
    try:
        yield
    finally:
        started.stop()


def wait_for(shop, batch, status):
    wait_until(lambda: (now := shop.read(batch)).status == status and not now.needs_worker)
    return shop.read(batch)


@pytest.fixture
def gate(shop):
    """Holds up the commands of instances whose mood is "slow"."""
    opened, shop.waiting = threading.Event(), []

    def before_charge(ctx):
        if ctx.context["mood"] == "slow":
            shop.waiting.append(ctx.instance_uuid)
            assert opened.wait(20)

    shop.before_charge = before_charge
    yield opened
    opened.set()


def test_another_process_finishes_the_batch_of_one_that_was_killed(shop, runtime, database, tmp_path):
    uuids = shop.start(200)
    batch = shop.freeze(Send("Note"))
    (tmp_path / "shop_app.py").write_text(APP)
    environment = clean_environment(SHOP_DATABASE=str(database))

    def charges():
        return [line.split() for line in (tmp_path / "charges").read_text().splitlines()]

    with ExitStack() as stack:
        workers = [
            stack.enter_context(Process(tmp_path, "worker", "--app", "shop_app", environment=environment))
            for _ in range(2)
        ]
        shop.control(batch, "run")
        wait_until(lambda: (tmp_path / "charges").exists() and len(charges()) > 40)
        (holder,) = [each for each in workers if str(each._process.pid) == charges()[0][1]]
        holder.stop(signal.SIGKILL)
        batch = wait_for(shop, batch, "finished")

    assert nonzero(batch.results) == {"success": 200}
    assert {len(runtime.get_history(uuid)) for uuid in uuids} == {1}
    assert len({pid for _, pid in charges()}) == 2
    assert len(charges()) - 200 <= running.CONCURRENCY  # Those that were cut off before their commit.


def test_events_that_committed_before_a_crash_are_counted_even_after_a_cancel(shop, monkeypatch):
    shop.start(12)
    batch = shop.freeze(Send("Note"))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(running, "_record", lambda *_: 1 / 0)
        shop.run(batch, "try", count=5)
    sent = len(shop.charges)

    batch = shop.run(batch, "cancel")

    assert nonzero(batch.results) == {"success": sent, "pending": 12 - sent}
    assert (len(shop.charges), batch.needs_worker) == (sent, False)


def test_two_workers_on_one_batch_run_each_command_once(shop, database, open_runtime):
    other = Shop(open_runtime(database))
    uuids = [*shop.start(80), *shop.start(10, "crash")]
    batch = shop.freeze(Send("Note"))

    with worker(shop.runtime), worker(other.runtime):
        shop.control(batch, "run", rate=100)
        batch = wait_for(shop, batch, "finished")

    assert nonzero(batch.results) == {"success": 80, "crashed": 10}
    assert Counter(shop.charges + other.charges) == Counter(uuids)


def test_slow_commands_stall_neither_other_batches_nor_a_pause(shop, runtime, gate):
    slow = shop.freeze(Send("Note"), shop.start(100, "slow"))
    quick = shop.freeze(Send("Note"), shop.start(5))

    with worker(runtime):
        shop.control(slow, "run")
        wait_until(lambda: len(shop.waiting) == running.CONCURRENCY)
        shop.control(slow, "pause")
        shop.control(quick, "run")
        wait_for(shop, quick, "finished")
        gate.set()
        paused = wait_for(shop, slow, "paused")
        assert paused.results["success"] == len(shop.waiting) < 100
        shop.control(slow, "resume")
        assert nonzero(wait_for(shop, slow, "finished").results) == {"success": 100}


def test_an_instance_that_is_held_gets_its_turn_later(shop, runtime, gate):
    (held,), _ = shop.start(1, "slow"), shop.start(2)
    batch = shop.freeze(Rearm())
    sender = threading.Thread(target=runtime.trigger_event, args=(held, "Note"))
    sender.start()
    wait_until(lambda: shop.waiting)

    assert shop.run(batch).left == 1
    gate.set()
    sender.join()
    assert shop.work(batch).status == "finished"
    assert ["changed" in item.detail for item in shop.items(batch) if item.uuid == held] == [True]


def test_a_worker_without_the_handlers_leaves_the_batch_to_one_with_them(shop, database, open_runtime):
    bare = open_runtime(database)
    needy, plain = shop.freeze(Send("Pay"), shop.start(3)), shop.freeze(Send("Hold"), shop.start(2))

    for batch in (needy, plain):
        shop.control(batch, "run")
        batches.take_turn(bare, batch.id)

    assert (shop.read(needy).missing_handlers, shop.read(needy).left) == (["charge", "isAllowed"], 3)
    assert shop.read(plain).status == "finished"
    needy = shop.work(needy)
    assert (needy.missing_handlers, nonzero(needy.results)) == ([], {"success": 3})


def test_a_worker_without_the_handlers_stops_claiming_the_batch(shop, runtime, database, open_runtime, clock):
    bare, batch = open_runtime(database), shop.freeze(Send("Pay"), shop.start(3))
    shop.control(batch, "run")

    assert work(bare, Slice, str(batch.id)).ending == "snoozed"

    assert [len(list(Slice.find(each.services, clock.now(), set()))) for each in (bare, runtime)] == [0, 1]


def test_a_batch_whose_job_keeps_failing_is_paused_with_the_error_and_can_be_resumed(
    shop, runtime, clock, monkeypatch
):
    batch = shop.freeze(Send("Note"), shop.start(3))
    shop.control(batch, "run")
    endings = []
    with monkeypatch.context() as patch:
        patch.setattr(running, "run_events", lambda *_: 1 / 0)
        for _ in range(10):
            endings.append(work(runtime, Slice, str(batch.id)).ending)
            clock.advance(minutes=5)

    assert endings == ["retrying"] * 9 + ["parked"]
    assert shop.read(batch).status == "paused"
    assert shop.read(batch).log[-1].reason == "Its worker failed 10 times in a row: division by zero"
    shop.control(batch, "resume")
    assert work(runtime, Slice, str(batch.id)).ending == "done"
    assert nonzero(shop.read(batch).results) == {"success": 3}


def test_a_worker_finds_a_batch_that_has_no_job(shop, runtime):
    batch = shop.freeze(Send("Note"), shop.start(3))
    shop.control(batch, "run")
    with runtime.transaction() as connection:
        connection.exec_driver_sql("DELETE FROM statedeck_jobs")

    with worker(runtime):
        assert nonzero(wait_for(shop, batch, "finished").results) == {"success": 3}
