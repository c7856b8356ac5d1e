"""Calls that fail and are made again: the key that they carry, and what their errors quote."""

import itertools

import pytest

from statedeck.commands.http_client import HttpSettings
from statedeck.commands.http_client.replies import Reply
from tests.durable.support import WAITS, parent, queue, settle
from tests.runtime.support import accepts, workflow

CALL = {"name": "call", "http": {"method": "POST", "url": "https://api.example.com/orders"}}


@pytest.fixture
def runtime(database, open_runtime):
    return open_runtime(database, http_hosts=["api.example.com"])


@pytest.fixture(autouse=True)
def keys(monkeypatch):
    """Nothing is sent. Each call is answered with a 503."""
    keys = []

    def send(self, request, seconds, wants_body):
        keys.append(request.headers["Idempotency-Key"])
        return Reply(503, "", "")

    monkeypatch.setattr(HttpSettings, "send", send)
    return keys


def test_a_join_keeps_its_key_though_more_children_end(runtime, family, keys, clock):
    states = parent("any")
    states["waiting"]["events"]["Joined"]["commands"] = [CALL]
    _, children = family(states, WAITS)

    for child in children:
        child.trigger_event("Finish")
        clock.advance(hours=1)
        settle(runtime)

    assert (len(keys), len(set(keys))) == (2, 1)


def test_a_timeout_keeps_its_key_though_its_loaded_subject_changes(runtime, start, keys, clock):
    loads = itertools.count()
    runtime.subject("order")(lambda instance: {"load": next(loads)})
    start({"new": accepts(Expire={"commands": [{"name": "log"}, CALL], "timeout": {"afterHours": 1}})})

    for _ in range(2):
        clock.advance(hours=1)
        runtime.process_expired_workflows()

    assert (len(keys), len(set(keys))) == (2, 1)


def test_a_failures_body_is_masked_by_the_deployments_own_secret_words(
    database, open_runtime, monkeypatch, caplog
):
    answer = Reply(503, "application/json", '{"iban": "DE02120300000000202051"}')
    monkeypatch.setattr(HttpSettings, "send", lambda self, request, seconds, wants_body: answer)
    runtime = open_runtime(database, http_hosts=["api.example.com"], secret_words=["iban"])
    runtime.register(workflow({"new": accepts(Go={"commands": [CALL]})}))
    uuid = queue(runtime.get_handle(runtime.create_instance("order").uuid)).uuid

    settle(runtime)

    assert runtime.get_execution(uuid).last_error.endswith('{"iban":"••••"}')
    assert "DE02" not in caplog.text
