"""The short fault run. `make faults` is the long one."""

import pytest
from sqlalchemy import text

from tests.faults.checker import Stored, broken_promises
from tests.faults.storm import Storm

_COPY_STEP = (
    "INSERT INTO statedeck_history (instance_uuid, created_at, record)"
    " SELECT instance_uuid, created_at, record FROM statedeck_history WHERE id = {}"
)
_DROP_STEP = "DELETE FROM statedeck_history WHERE id = {}"


def _step_with(words):
    return f"(SELECT min(id) FROM statedeck_history WHERE record LIKE '%\"{words}\"%')"


def damage_to(calls):
    """Changes that a sound database never has, each with the promise that it breaks."""

    def acknowledged(kind):
        return next(call for call in calls if (call.kind, call.fate) == (kind, "acknowledged"))

    event, queued, creation = map(acknowledged, ("unkeyed event", "queued event", "creation"))
    the_instance = f"statedeck_instances SET {{}} WHERE uuid = '{creation.reply['uuid']}'"
    return [
        ("calls", _DROP_STEP.format(_step_with(event.token))),
        ("calls", _COPY_STEP.format(_step_with(event.token))),
        ("calls", f"DELETE FROM statedeck_instances WHERE uuid = '{creation.reply['uuid']}'"),
        ("chains", "UPDATE " + the_instance.format("current_state = 'elsewhere'")),
        ("chains", "UPDATE " + the_instance.format("version = version + 1")),
        ("chains", "UPDATE " + the_instance.format("""context = '{"runs": -1}'""")),
        ("ledger", f"DELETE FROM ledger WHERE token = '{queued.token}'"),
        ("ledger", f"INSERT INTO ledger SELECT * FROM ledger WHERE token = '{queued.token}'"),
        ("timeouts", _DROP_STEP.format(_step_with("Remind"))),
        ("timeouts", _COPY_STEP.format(_step_with("Remind"))),
        ("statecharts", _DROP_STEP.format(_step_with("Prompt"))),
        ("statecharts", _COPY_STEP.format(_step_with("Escalate"))),
        ("statecharts", "DELETE FROM statedeck_active_states WHERE state = 'manager'"),
        ("executions", _COPY_STEP.format(_step_with(queued.token))),
        ("executions", f"DELETE FROM statedeck_executions WHERE uuid = '{queued.reply['uuid']}'"),
        ("executions", "UPDATE statedeck_executions SET progress = replace(progress, 'completed', 'parked')"),
        ("joins", _DROP_STEP.format(_step_with("Joined"))),
        ("joins", _COPY_STEP.format(_step_with("Joined"))),
        ("joins", "UPDATE statedeck_instances SET parent_uuid = NULL"),
    ]


@pytest.fixture(params=["sqlite", "postgres"])
def storm(request, sqlite_url):
    server = request.getfixturevalue("own_postgres") if request.param == "postgres" else None
    return Storm(server.url if server else sqlite_url, seed=1, postgres=server)


def test_kills_lose_nothing_and_repeat_nothing_and_the_check_would_see_it_if_they_did(storm):
    storm.run(kills=5)

    calls = storm.load.calls
    assert storm.load.surprises == []
    with storm.engine.connect() as connection:
        assert broken_promises(Stored(connection), calls) == {}

        for promise, damage in damage_to(calls):
            connection.execute(text(damage))
            assert promise in broken_promises(Stored(connection), calls), damage
            connection.rollback()
