"""The unfinished work that release 0.1.0 stored becomes jobs, as far along as it was."""

import json
from datetime import datetime

from sqlalchemy import create_engine, text


def test_each_unfinished_execution_and_wakeup_has_its_job(known, database_url, request):
    engine = create_engine(database_url.replace("postgresql:", "postgresql+psycopg:"))
    with engine.connect() as connection:
        unfinished = "SELECT progress FROM statedeck_executions WHERE holds IS NOT NULL"
        executions = [json.loads(each) for each in connection.scalars(text(unfinished))]
        wakeups = connection.execute(text("SELECT uuid, instance_uuid FROM statedeck_wakeups")).all()
    engine.dispose()

    store = request.getfixturevalue("runtime").store

    assert {each["status"] for each in executions} == {"pending", "running", "parked"}
    for then in executions:
        now = store.get_execution(then["executionUuid"]).progress
        lease_until = then.get("leaseUntil") and datetime.fromisoformat(then["leaseUntil"])
        assert (now.status, now.attempts) == (then["status"], then.get("attempts", 0))
        assert (now.lease_token, now.lease_until) == (then.get("leaseToken"), lease_until)
        assert now.last_error == then.get("lastError")
    assert wakeups
    assert [store.get_job("join", key).instance_uuid for key, _ in wakeups] == [uuid for _, uuid in wakeups]
