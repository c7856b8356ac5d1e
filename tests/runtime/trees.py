"""Short ways to write statecharts, and to read where an instance is in one."""

from datetime import timedelta

from tests.runtime import support
from tests.runtime.support import accepts

HOUR = timedelta(hours=1)


def step(*commands, **options):
    """One that would do nothing gets a built-in command."""
    event = support.step(*commands, **options)
    return (
        event
        if commands or "to" in options
        else event | {"commands": [{"name": "tick", "set": {"tick": "1"}}]}
    )


def inside(states, **events):
    return {"states": states} | (accepts(**events) if events else {})


def parallel(regions, **events):
    return inside(regions, **events) | {"parallel": True}


def review(legal=None, security=None, **events):
    """Two regions of two states each. `legal` and `security` are further events of their first states."""
    regions = {
        "legal": inside(
            {
                "reading": accepts(Read=step(to="read"), **legal or {}),
                "read": accepts(Reopen=step(to="reading")),
            }
        ),
        "security": inside(
            {
                "scanning": accepts(Scan=step(to="scanned"), **security or {}),
                "scanned": accepts(Rescan=step(to="scanning")),
            }
        ),
    }
    return {"review": parallel(regions, Close=step(to="closed"), **events), "closed": {}}


def timers(order):
    """Each deadline, in hours from the instance's start."""
    instance = order.get_instance()
    return {
        (timer.state, timer.event): timer.expires_at and (timer.expires_at - instance.created_at) / HOUR
        for timer in instance.configuration.timers
    }


def events_of(order):
    """Oldest first."""
    return [each.event_name for each in reversed(order.get_history())]


def incidents_of(runtime, order):
    causes = (each.cause for each in runtime.store.get_internals(order.uuid).incidents)
    return sorted((cause.kind, cause.state or "", cause.event or cause.handler) for cause in causes)
