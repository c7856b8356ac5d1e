from datetime import datetime

from statedeck.operations.search import Search, find_instances
from tests.runtime.support import accepts, on_enter, step, workflow


def report(cron="0 * * * *", timezone="UTC", *commands, name="report", **root):
    """A workflow that runs `commands` as it starts. With no `cron`, it has no schedule."""
    states = {"new": on_enter(*commands, to="ready"), "ready": accepts(File=step(to="filed"))}
    schedule = {"schedule": {"cron": cron, "timezone": timezone}} if cron else {}
    return workflow(states, name=name, **schedule, **root)


def unstartable(cron="0 * * * *", name="report"):
    """Its first deadline is in a context that a scheduled instance lacks."""
    states = {"new": accepts(Close={"timeout": {"at": "context.dueAt"}, "targetState": "closed"})}
    return workflow(states, name=name, schedule={"cron": cron})


def utc(text):
    return datetime.fromisoformat(f"{text}Z")


def runs(runtime, name="report"):
    """The occurrence of each of the workflow's instances, as "2030-01-01T09:00", earliest first."""
    found, _ = find_instances(runtime, Search(workflow=name, limit=500), with_data=True)
    return sorted(instance.metadata["scheduledFor"][:16] for instance in found)
