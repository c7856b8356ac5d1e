"""One action is audited alike from a page, the API and the command line."""

from typing import NamedTuple

import pytest

from statedeck.cli.options import caller
from statedeck.examples import EXAMPLES, register_handlers
from statedeck.operations import audit
from statedeck_web import create_app
from tests.support.principals import ADMIN
from tests.web.support import browser_on

WHY = "Ticket 7"
DOOR = {
    "name": "door",
    "initialState": "shut",
    "schedule": {"cron": "0 9 * * *"},
    "states": {"shut": {"events": {"Open": {"commands": [{"name": "n", "set": {"n": "1"}}]}}}},
}


class Action(NamedTuple):
    """`page` and `api` are each a path and its fields. `{uuid}` is the instance, `{execution}` its event."""

    page: tuple[str, dict]
    api: tuple[str, dict | bytes]
    command: list


def sending(**given):
    return Action(
        ("/instances/{uuid}", {"event": "Open", "version": "0", **given}),
        ("/api/workflows/{uuid}/events/Open", given),
        ["send", "D-1", "Open", *(f"--{name}={value}" for name, value in given.items())],
    )


ACTIONS = {
    "send": sending(reason=WHY),
    "queue": Action(
        ("/instances/{uuid}", {"event": "Open", "version": "0", "queue": "on", "reason": WHY}),
        ("/api/workflows/{uuid}/executions/Open", {"idempotencyKey": "once", "reason": WHY}),
        ["send", "D-1", "Open", "--queue", "--reason", WHY],
    ),
    "cancel": Action(
        (
            "/instances/{uuid}",
            {"action": "cancel", "execution": "{execution}", "version": "0", "reason": WHY},
        ),
        ("/api/workflows/executions/{execution}/cancel", {"reason": WHY}),
        ["execution", "cancel", "D-1", "--reason", WHY],
    ),
    "pause": Action(
        ("/workflows/door/schedule/pause", {"reason": WHY}),
        ("/api/schedules/door/pause", {"reason": WHY}),
        ["schedule", "pause", "door", "--reason", WHY],
    ),
    "publish": Action(
        ("/examples/order", {}),
        ("/api/definitions?note=Example", EXAMPLES["order"].read_bytes()),
        ["publish", EXAMPLES["order"], "--note", "Example"],
    ),
    "token": Action(
        ("/tokens", {"name": "ci", "role": "viewer"}),
        ("/api/tokens", {"name": "ci", "role": "viewer"}),
        ["token", "create", "ci", "--role", "viewer"],
    ),
}


@pytest.fixture
def audited(statedeck, open_runtime):
    """Does an action in one way, on a database of its own. Gives the entries that it added to the log."""

    def do(action, way):
        runtime = open_runtime(f"sqlite:///{way}.db")
        register_handlers(runtime)
        runtime.publish(DOOR)
        ids = {"uuid": runtime.create_instance("door", key="D-1").uuid}
        if action is ACTIONS["cancel"]:
            ids["execution"] = runtime.enqueue_event(ids["uuid"], "Open", idempotency_key="once").uuid
        browser = browser_on(create_app(runtime, open_to_hosts=[]))
        if way == "command":
            statedeck(*action.command, "--db", f"{way}.db")
        else:
            path, fields = getattr(action, way)
            if way == "page":
                form = {name: value.format(**ids) for name, value in fields.items()}
                body = {"data": form | {"csrf_token": browser.csrf_token(), "form_key": "once"}}
            else:
                body = {"data" if isinstance(fields, bytes) else "json": fields}
            answer = browser.post(path.format(**ids), **body)
            assert answer.status_code < 400, answer.text
        added = audit.find_entries(runtime, audit.Filter(), ADMIN).entries[:-1]
        assert {each.actor for each in added} <= {caller().name if way == "command" else "local"}
        return [
            (each.action, without_ids(each.detail), each.reason, each.workflow_name, each.key)
            for each in added
        ]

    return do


def without_ids(detail):
    return {name: name in ("step", "execution") or value for name, value in detail.items()}


@pytest.mark.parametrize("action", ACTIONS.values(), ids=ACTIONS)
def test_an_action_is_audited_alike_in_every_way(audited, action):
    (entry,) = audited(action, "page")

    assert audited(action, "api") == audited(action, "command") == [entry]


def test_only_a_programs_event_with_no_reason_is_left_to_history(audited):
    (entry,) = audited(sending(), "page")

    assert (audited(sending(), "command"), audited(sending(), "api")) == ([entry], [])
