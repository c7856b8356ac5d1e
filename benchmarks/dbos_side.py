"""DBOS, with each setting that affects its latency turned towards speed."""

import sqlite3
from typing import Any

from dbos import DBOS
from sqlalchemy import Engine, event

from benchmarks import workload
from benchmarks.databases import SQLITE_DURABILITY

_SHORTEST_INTERVAL_SECONDS = 0.001


@DBOS.step()
def _step(context: dict[str, Any]) -> dict[str, Any]:
    workload.command(context)
    return context


@DBOS.workflow()
def _order(context: dict[str, Any], metadata: dict[str, str]) -> tuple[str, dict[str, Any]]:
    targets = {name: target for name, _, target in workload.STEPS}
    for _ in workload.STEPS:
        name = DBOS.recv()
        context = _step(context)
        DBOS.set_event(name, state := targets[name])
    return state, context


@DBOS.workflow()
def _job(context: dict[str, Any], metadata: dict[str, str]) -> int:
    for _ in range(workload.COMMANDS_IN_A_JOB):
        context = _step(context)
    return context["steps"]


def _set_durability(connection: object, _record: object) -> None:
    """DBOS leaves SQLite on a rollback journal, which takes more flushes than the WAL of the other sides."""
    if isinstance(connection, sqlite3.Connection):
        for pragma in SQLITE_DURABILITY:
            connection.execute(pragma)


class DbosSide:
    """DBOS is global, so a process can make only one of these.

    On SQLite it polls for messages, with a query for each caller that waits. It does best at about one
    such query a millisecond, and with its default of a second when nobody waits.
    """

    def __init__(self, url: str, waiting_callers: int = 0) -> None:
        polling_seconds = _SHORTEST_INTERVAL_SECONDS * waiting_callers or 1.0
        event.listen(Engine, "connect", _set_durability)
        DBOS(
            config={
                "name": "benchmark",
                "system_database_url": url,
                "log_level": "ERROR",
                "db_engine_kwargs": {"pool_pre_ping": False},
                "notification_listener_polling_interval_sec": polling_seconds,
                "notification_coalesce_sec": _SHORTEST_INTERVAL_SECONDS,
            }
        )
        DBOS.launch()

    def run_instance(self) -> str:
        key = DBOS.start_workflow(_order, dict(workload.CONTEXT), workload.METADATA).workflow_id
        for name in workload.EVENTS:
            DBOS.send(key, name)
            if DBOS.get_event(key, name) is None:
                raise TimeoutError(f"DBOS did not acknowledge {name}.")
        return key

    def outcome(self, instance: str) -> tuple[str, int, int]:
        handle = DBOS.retrieve_workflow(instance)
        state, context = handle.get_result(polling_interval_sec=_SHORTEST_INTERVAL_SECONDS)
        steps = [each for each in DBOS.list_workflow_steps(instance) if each["function_name"] == "_step"]
        return state, context["steps"], len(steps)

    def run_jobs(self, jobs: int, at_once: int) -> int:
        """Called directly, which spares DBOS its queue and that queue's polling."""
        pool = workload.threads(at_once)
        return sum(pool.map(lambda _: _job(dict(workload.CONTEXT), workload.METADATA), range(jobs)))
