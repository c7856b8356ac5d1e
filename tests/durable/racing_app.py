"""An application for worker processes. Each command notes its run in a file, which no rollback undoes."""

import os
import sys
import threading
from datetime import timedelta
from pathlib import Path

from sqlalchemy import create_engine

from statedeck import Runtime, Worker
from tests.durable.support import starts
from tests.runtime.support import accepts, on_enter, step, workflow
from tests.support.server import eventually


def build(database, folder, lease_seconds=30):
    runtime = Runtime(database, lease=timedelta(seconds=lease_seconds))

    @runtime.command("work")
    def work(subject, ctx):
        run = ctx.durable.idempotency_key if ctx.durable else f"{ctx.instance_uuid}:join"
        with (Path(folder) / "runs").open("a") as runs:
            runs.write(f"{run} {os.getpid()}\n")
        ctx.context["done"] = ctx.context.get("done", 0) + 1
        is_first_try_of_second = ctx.durable and (ctx.durable.command_id, ctx.durable.attempt) == ("1", 1)
        if is_first_try_of_second and ctx.context.get("hangs"):
            eventually((Path(folder) / "go on").exists, seconds=120)
            ctx.context["by"] = "the stale worker"

    runtime.register(workflow({"new": accepts(Go=step("work", "work", "work", to="done"))}))
    runtime.register(workflow({"new": on_enter("work", to="done")}, name="item"))
    fan_out = {
        "new": {"onEnter": {"commands": [starts()], "targetState": "waiting"}},
        "waiting": accepts(Joined=step("work", to="done") | {"join": "all"}),
    }
    runtime.register(workflow(fan_out, name="parent"))
    return runtime


def main(url, folder, lease_seconds, processes):
    """Forks, since starting twenty interpreters would take most of the test's time."""
    for _ in range(int(processes) - 1):
        if os.fork() == 0:
            break
    # A small pool, so that twenty of them fit the server's connections beside other tests.
    is_postgres = url.startswith("postgres")
    engine = is_postgres and create_engine(url.replace(":", "+psycopg:", 1), pool_size=2, max_overflow=0)
    Worker(build(engine or url, folder, float(lease_seconds)), concurrency=2).start()
    os.write(1, b"running\n")
    threading.Event().wait()


if __name__ == "__main__":
    main(*sys.argv[1:])
