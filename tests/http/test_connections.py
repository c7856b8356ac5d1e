"""Calls share connections, and nothing else."""

import gc
import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from statedeck import HttpCallError, MemoryStore, Runtime
from statedeck.commands.http_client import exchange
from tests.http.support import calling, reply
from tests.support.forks import FORKS
from tests.support.server import eventually


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    monkeypatch.setattr(exchange, "_IDLE_SECONDS", 600)
    monkeypatch.setattr(exchange, "_DISCARD_SECONDS", 600)


def caller(url, settings, *calls):
    runtime = Runtime(MemoryStore(), **settings)
    runtime.register(calling(*({"url": url, **each} for each in calls or [{"saveAs": "reply"}])))
    return runtime


def ask(runtime):
    uuid = runtime.create_instance("order").uuid
    runtime.trigger_event(uuid, "Call")
    return runtime.get_instance(uuid).context.get("reply")


def test_calls_share_a_connection_but_no_cookie_or_header(service, settings):
    service.answers = [reply(200, "hello", Set_Cookie="session=1")]
    signed = {"headers": {"Authorization": "${secret.PAY}"}, "saveAs": "reply"}

    ask(caller(service.url, settings, signed, {"saveAs": "reply"}))

    assert service.connections == 1
    assert {"Cookie", "Authorization"}.isdisjoint(service.received[1].headers.keys())


def test_a_body_that_is_not_saved_does_not_cost_the_connection(service, settings):
    service.answers = [reply(200, "hello")]
    ask(caller(service.url, settings, *[{}] * 20))
    assert service.connections < 20


def test_an_answer_that_comes_too_late_is_not_the_next_calls(service, settings):
    is_late = threading.Event()

    def late():
        is_late.wait(60)
        yield reply(200, "late")

    service.answers = [late(), reply(200, "own")]
    runtime = caller(service.url, settings)
    runtime.register(calling({"url": service.url, "timeoutSeconds": 0.2}, name="hasty"))
    with pytest.raises(HttpCallError, match="no whole answer"):
        runtime.trigger_event(runtime.create_instance("hasty").uuid, "Call")
    service.answers = service.answers[-1:]
    is_late.set()

    assert ask(runtime) == "own"


def test_a_connection_that_the_server_has_dropped_is_replaced(service, settings):
    sockets = []
    service.verify_request = lambda request, _address: sockets.append(request) or True
    service.answers = [reply(200, "hello")]
    runtime = caller(service.url, settings)
    ask(runtime)

    sockets[0].shutdown(socket.SHUT_RDWR)

    assert (ask(runtime), len(sockets)) == ("hello", 2)


def test_a_slow_call_holds_up_no_other_and_outlasts_closing(service, settings):
    may_answer = threading.Event()

    def slow():
        may_answer.wait(60)
        yield reply(200, "slow")

    service.answers = [slow(), reply(200, "quick")]
    runtime = caller(service.url, settings)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(ask, runtime)
        eventually(lambda: len(service.answers) == 1)
        assert ask(runtime) == "quick"
        runtime.close()
        may_answer.set()
        assert waiting.result() == "slow"

    eventually(lambda: len(service.ended) == 2)


def test_a_runtime_that_is_dropped_closes_its_connections(service, settings):
    ask(caller(service.url, settings))
    eventually(lambda: gc.collect() is not None and service.ended)


def call_around_a_fork(url, settings):
    exchange._IDLE_SECONDS = 600
    runtime = caller(url, settings)
    assert ask(runtime) == "before"
    if not (child := os.fork()):
        try:
            answer = ask(runtime)
            runtime.close()
            gc.collect()
            os._exit(answer != "child")
        finally:
            os._exit(1)
    assert (os.waitpid(child, 0)[1], ask(runtime)) == (0, "after")


def test_a_forked_process_opens_its_own_connection_and_leaves_its_parents(service, settings):
    service.answers = [reply(200, each) for each in ("before", "child", "after")]

    process = FORKS.Process(target=call_around_a_fork, args=(service.url, settings), daemon=True)
    process.start()
    process.join(60)

    assert (process.exitcode, service.connections) == (0, 2)
