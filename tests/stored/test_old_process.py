"""A process of release 0.1.0 that outlives an upgrade fails, and writes nothing that today's would miss."""

import json
import subprocess
import sys

import pytest
from sqlalchemy import inspect

from tests.support.release import unpack_release

OLD_PROCESS = """
import json, sys
from datetime import datetime
from statedeck.testing import FakeClock
from tests.stored import shop

clock = FakeClock()
clock.set(datetime.fromisoformat(sys.argv[2]))
runtime = shop.open_shop(sys.argv[1], clock, is_mended=True)
runtime.initialize()
waiting, parked = (runtime.find_by_key("order", key).uuid for key in ("waiting", "parked execution"))
execution = runtime.list_executions(parked)[0].uuid
print("ready", flush=True)
input()

clock.advance(days=800)
calls = {
    "start": lambda: runtime.create_instance("order"),
    "send": lambda: runtime.trigger_event(waiting, "Pay"),
    "queue": lambda: runtime.enqueue_event(waiting, "Pay", idempotency_key="late"),
    "postpone": lambda: runtime.postpone_timeout(waiting, clock.now()),
    "retry": lambda: runtime.retry_execution(execution),
    "cancel": lambda: runtime.cancel_execution(execution),
    "migrate": lambda: runtime.migrate_instances("order", 1, 2).migrated,
    "timeouts": lambda: runtime.process_expired_workflows().processed,
    "executions": lambda: runtime.process_pending_executions().processed,
    "joins": lambda: runtime.process_joins().processed,
}
done = []
for name, call in calls.items():
    try:
        done += [name] if call() else []
    except Exception:
        pass
print(json.dumps(done))
"""


def every_row(runtime):
    tables = inspect(runtime.store.engine).get_table_names()
    return {table: sorted(map(repr, runtime.store.read(f"SELECT * FROM {table}"))) for table in tables}


@pytest.mark.parametrize("is_upgraded", [False, True])
def test_it_can_no_longer_start_or_change_an_instance(
    known, database_url, open_runtime, tmp_path, is_upgraded
):
    if (environment := unpack_release(source := tmp_path / "released")) is None:
        pytest.skip("The history of this checkout does not reach the release")
    command = [sys.executable, "-c", OLD_PROCESS, database_url, known["now"]]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}

    with subprocess.Popen(command, cwd=source, env=environment, **pipes) as old:
        assert old.stdout.readline() == "ready\n"
        if is_upgraded:
            (runtime := open_runtime(database_url)).initialize()
            before = every_row(runtime)
        done = json.loads(old.communicate("go\n", timeout=120)[0])

    if is_upgraded:
        assert (done, every_row(runtime)) == ([], before)
    else:  # So that it is the upgrade which stops them.
        assert {"start", "send", "retry", "cancel", "timeouts", "executions", "joins"} <= set(done)
