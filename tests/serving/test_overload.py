"""One slow thing, then a hundred: everything else goes on, and what cannot be served is told so."""

import json
import socket

from tests.http.support import calling
from tests.serving.support import Site
from tests.support.server import eventually


def test_retries_against_a_busy_instance_wait_their_turn_and_hold_up_nothing_else(tmp_path, database_url):
    with Site(tmp_path, database_url) as site:
        uuid = site.create("slow")
        tries = [site.send(uuid, idempotencyKey="once") for _ in range(60)]
        eventually(site.held)

        site.assert_all_else_goes_on()
        assert site.status_of(f"/instances/{uuid}") == 200
        assert not any(each.is_answered() for each in tries)

        site.release()
        assert len({(answer.status, answer.text) for answer in (each.answer() for each in tries)}) == 1
        assert len(json.loads(site.ask("GET", f"/api/workflows/{uuid}/history").answer().text)) == 1


def test_retries_of_a_slow_start_leave_room_for_other_keys_of_its_workflow(tmp_path, sqlite_url):
    with Site(tmp_path, sqlite_url, "--threads", 4) as site:
        start = {"workflowName": "slow start", "key": "A-1"}
        tries = [site.ask("POST", "/api/workflows", start) for _ in range(20)]
        eventually(site.held)
        other = site.ask("POST", "/api/workflows", start | {"key": "A-2"})

        eventually(lambda: site.held() == 2, seconds=20)

        site.release()
        assert sorted(each.answer().status for each in [*tries, other]) == [201, 201] + [409] * 19


def test_retries_of_a_slow_start_under_one_idempotency_key_all_get_its_instance(tmp_path, sqlite_url):
    with Site(tmp_path, sqlite_url, "--threads", 4) as site:
        start = "POST", "/api/workflows", {"workflowName": "slow start"}
        tries = [site.ask(*start, **{"Idempotency-Key": "once"}) for _ in range(20)]
        eventually(site.held)
        site.ask(*start)

        eventually(lambda: site.held() == 2, seconds=20)

        site.release()
        assert len({json.loads(each.answer().text)["uuid"] for each in tries}) == 1


def test_a_waiter_is_told_that_the_instance_is_busy_after_the_lock_timeout(tmp_path, sqlite_url):
    with Site(tmp_path, sqlite_url, LOCK_SECONDS="0.2") as site:
        uuid = site.create("slow")
        site.send(uuid)
        eventually(site.held)

        answer = site.send(uuid).answer()

        assert answer.status == 409
        assert "is busy: another caller still held it after 0.2 s" in json.loads(answer.text)["message"]


def test_more_than_a_hundred_waiters_for_one_instance_are_turned_away(tmp_path, sqlite_url):
    with Site(tmp_path, sqlite_url) as site:
        uuid = site.create("slow")
        site.send(uuid, idempotencyKey="once")
        eventually(site.held)
        tries = [site.send(uuid, idempotencyKey="once") for _ in range(110)]

        eventually(lambda: sum(each.is_answered() for each in tries) == 10, seconds=20)

        site.release()
        assert sorted(each.answer().status for each in tries) == [201] * 100 + [503] * 10


def test_calls_to_a_silent_service_hold_up_only_their_own_workflow(tmp_path, database_url):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        host = f"127.0.0.1:{silent.getsockname()[1]}"
        with Site(tmp_path, database_url, STATEDECK_HTTP_HOSTS=host) as site:
            definition = calling({"method": "POST", "url": f"http://{host}/", "timeoutSeconds": 120})
            assert site.ask("POST", "/api/definitions", definition).answer().status == 201
            uuids = [site.create("order") for _ in range(60)]
            calls = {uuid: site.ask("POST", f"/api/workflows/{uuid}/events/Call") for uuid in uuids}
            try:
                site.assert_all_else_goes_on()

                # Of 32 threads, one workflow may have 26.
                eventually(lambda: sum(each.is_answered() for each in calls.values()) == 34, seconds=20)
                site.assert_all_else_goes_on()
                uuid, refused = next(
                    (uuid, each.answer()) for uuid, each in calls.items() if each.is_answered()
                )
                assert (refused.status, refused.headers["Retry-After"]) == (503, "5")
                assert "was not run" in json.loads(refused.text)["message"]
                assert site.ask("GET", f"/api/workflows/{uuid}/history").answer().text == "[]"
                assert site.log().count('The server is too busy, mostly with the workflow "order"') == 1
            finally:
                silent.close()


def test_probes_and_pages_answer_when_no_event_can_run_and_each_caller_is_told_in_its_own_way(
    tmp_path, sqlite_url
):
    with Site(tmp_path, sqlite_url, "--threads", 1) as site:
        slow, quick = site.create("slow"), site.create("quick")
        site.send(slow)
        eventually(site.held)

        form = site.ask("POST", f"/instances/{quick}", "event=Go")
        htmx = site.ask("POST", f"/instances/{quick}", "event=Go", **{"HX-Request": "true"})
        answers = [each.answer() for each in (site.send(quick), form, htmx)]

        assert [(each.status, each.headers.get_content_type()) for each in answers] == [
            (503, "application/json"),
            (503, "text/html"),
            (503, "text/plain"),
        ]
        assert all("too busy" in each.text and each.headers["Retry-After"] for each in answers)
        assert "atabase" not in answers[1].text
        assert [site.status_of(path) for path in ("/healthz", "/readyz", "/")] == [200, 200, 200]
        site.release()
        assert site.send(quick).answer().status == 201


def test_concurrency_limits_the_commands_of_the_servers_own_worker(tmp_path, sqlite_url):
    with Site(tmp_path, sqlite_url, "--concurrency", 200) as site:
        for _ in range(40):
            site.create("timed")

        eventually(lambda: site.held() == 40)  # Which is more than the default allows.
