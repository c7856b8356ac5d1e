"""A job that hangs shows on the pages, in the API and on the command line, and each can cancel it."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from threading import Event

import pytest
from click.testing import CliRunner

from statedeck import InvalidArgumentError
from statedeck.cli import main
from statedeck.jobs.kinds import kind_named
from statedeck.jobs.queue import claim
from statedeck.operations.monitor.running import cancel_running, find_running
from statedeck.principal import NotAllowedError
from tests.monitor.support import groups
from tests.support.principals import ADMIN, VIEWER
from tests.web.support import Page, on_both_databases

pytestmark = on_both_databases

_CALL = {"commands": [{"name": "call"}], "targetState": "done"}
SLOW = {
    "name": "slow",
    "initialState": "open",
    "states": {
        "open": {"events": {"Ship": _CALL, "Chase": _CALL | {"timeout": {"afterHours": 1}}}},
        "done": {},
    },
}


@pytest.fixture
def runtime(database, open_runtime):
    return open_runtime(database)


@pytest.fixture
def gates():
    """The first is set when the command has begun, and the second lets it end."""
    return Event(), Event()


@pytest.fixture
def uuid(runtime, gates):
    @runtime.command("call")
    def call(subject, ctx):
        gates[0].set()
        assert gates[1].wait(30)

    runtime.publish(SLOW)
    return runtime.create_instance("slow", key="S-1").uuid


@pytest.fixture
def hanging(runtime, uuid, clock, gates):
    """The command hangs in a timeout or a queued event for as long as the block lasts, and then succeeds."""
    has_begun, may_end = gates

    @contextmanager
    def hang(kind):
        if kind == "timer":
            clock.advance(hours=1)
        else:
            runtime.enqueue_event(uuid, "Ship", idempotency_key="once")
        with ThreadPoolExecutor(1) as pool:
            work = (
                runtime.process_expired_workflows if kind == "timer" else runtime.process_pending_executions
            )
            done = pool.submit(work)
            try:
                assert has_begun.wait(30)
                yield
            finally:
                may_end.set()
        done.result()

    return hang


def cancellations(runtime, uuid):
    return [each.reason for each in runtime.store.get_audit(uuid, 10) if each.action == "cancel"]


def test_attention_shows_a_timeout_that_runs_long_and_cancels_it(client, runtime, uuid, hanging, clock):
    with hanging("timer"):
        assert client.page("/attention").all("*[@id='running']") == []
        clock.advance(minutes=2)
        page = client.page("/attention")
        assert "Timeout Chase of S-1" in page.text("running")
        assert [find_running(runtime, name, 10).total for name in ("slow", "other")] == [1, 0]

        page = Page(client.press(page, "Cancel the job", reason="The bank hangs"))

        assert "The timeout Chase was cancelled" in page.text("answer")
        assert "holds the instance until its command returns" in page.text("running")

    assert runtime.get_instance(uuid).current_state == "open"
    assert cancellations(runtime, uuid) == ["The bank hangs"]
    assert "Cancelled the timeout" in client.page("/audit").text("log")
    runtime.process_expired_workflows()  # Whoever has the lock next parks it.
    (group,) = groups(runtime)
    assert group.words == "timeout Chase parked: an operator cancelled it while it ran"
    assert (group.remedy.action, find_running(runtime, None, 10).total) == ("rearm", 0)


def test_an_instances_page_cancels_what_runs_for_it_once(client, runtime, uuid, hanging):
    with hanging("timer"):
        first_tab, second_tab = (client.page(f"/instances/{uuid}") for _ in range(2))
        client.press(first_tab, "Cancel the job")
        answer = Page(client.press(second_tab, "Cancel the job", reason="Again"))

    assert "already cancelled" in answer.text("answer") and answer.text("current-state") == "open"
    assert cancellations(runtime, uuid) == [None]


def test_the_api_lists_and_cancels_a_queued_event(client, runtime, uuid, hanging, clock):
    with hanging("queued"):
        (job,) = client.get("/api/jobs/running").json["items"]
        assert (job["kind"], job["description"], job["instanceKey"]) == ("queued", "queued event Ship", "S-1")
        assert client.get("/api/attention").json["runningLong"]["total"] == 0
        clock.advance(minutes=2)
        assert client.get("/api/attention").json["runningLong"]["items"] == [job]

        body = {"id": job["id"], "reason": "No answer"}
        assert [client.post("/api/jobs/cancel", json=body).status_code for _ in range(2)] == [201, 400]

    assert runtime.get_instance(uuid).current_state == "open"
    assert [each.status for each in runtime.list_executions(uuid)] == ["cancelled"]
    assert cancellations(runtime, uuid) == ["No answer"]


def test_the_command_line_lists_and_cancels(runtime, uuid, hanging, database, clock):
    clock.set(datetime.now(UTC))

    def run(*arguments):
        return CliRunner().invoke(main, ["job", *arguments, "--db", database], catch_exceptions=False)

    with hanging("queued"):
        assert "queued event Ship" in run("list").stdout
        (job,) = json.loads(run("list", "--json").stdout)["items"]
        assert run("cancel", job["id"], "--reason", "Stuck").stdout == "cancelled: queued event Ship\n"

    assert cancellations(runtime, uuid) == ["Stuck"]
    assert (run("list").stderr, run("cancel", job["id"]).exit_code) == ("No job is running.\n", 1)


def test_a_viewer_or_a_form_of_an_earlier_attempt_cancels_nothing(runtime, uuid, hanging):
    with hanging("timer"):
        (job,) = find_running(runtime, None, 10, timedelta()).items
        with pytest.raises(NotAllowedError):
            cancel_running(runtime, job.id, VIEWER)
        with pytest.raises(InvalidArgumentError, match="another has begun"):
            cancel_running(runtime, job.id, ADMIN, started_at=job.started_at - timedelta(minutes=1))

    assert runtime.get_instance(uuid).current_state == "done"


def test_a_second_person_is_told_who_cancelled_the_job(client, runtime, uuid, hanging, clock):
    with hanging("queued"):
        clock.advance(minutes=2)
        page = client.page("/attention")
        (job,) = find_running(runtime, None, 10).items
        cancel_running(runtime, job.id, ADMIN._replace(name="ines"))

        answer = Page(client.press(page, "Cancel the job")).text("answer")

    assert "already cancelled by ines" in answer


def test_the_overview_and_the_workflows_page_lead_to_a_job_that_runs_long(client, runtime, hanging, clock):
    runtime.publish(SLOW | {"name": "other"})

    def pages_that_tell():
        paths = ("/", "/workflows/slow", "/workflows/other")
        return [path for path in paths if client.page(path).all("*[@id='running-long']")]

    with hanging("queued"):
        assert pages_that_tell() == []
        clock.advance(minutes=2)
        assert pages_that_tell() == ["/", "/workflows/slow"]
        assert "1 job is running long" in client.page("/").text("running-long")


def test_many_jobs_of_one_workflow_hide_none_of_another(client, runtime, uuid, clock):
    runtime.publish(SLOW | {"name": "other"})
    for number, name in enumerate(["slow"] * 22 + ["other"]):
        order = runtime.create_instance(name, key=f"K-{number}")
        execution = runtime.enqueue_event(order.uuid, "Ship", idempotency_key="once")
        claim(kind_named("queued")(runtime, execution.uuid))
        clock.advance(seconds=1)
    clock.advance(minutes=2)

    listed = client.page("/attention").text("running")
    assert re.findall(r"K-\d+", listed) == ["K-0", "K-1", "K-2", "K-22"]
    assert "19 more of slow" in listed
    assert "the 20 longest of 22" in client.page("/attention?workflow=slow").text("running")


def test_show_names_the_job_that_holds_an_instance(runtime, uuid, hanging, database):
    def run(*arguments):
        return CliRunner().invoke(main, [*arguments, "--db", database], catch_exceptions=False)

    with hanging("timer"):
        assert re.search(rf"Running +timeout Chase since \S+, job timer:{uuid}", run("show", "S-1").stdout)
        assert '"S-1" is not the ID of a job' in run("job", "cancel", "S-1").stderr
        run("job", "cancel", f"timer:{uuid}")
        assert "timeout Chase (cancelled) since" in run("show", "S-1").stdout
        (job,) = json.loads(run("show", "S-1", "--json").stdout)["running"]
        assert job["isCancelled"]
