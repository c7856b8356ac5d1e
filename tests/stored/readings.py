"""Everything that a database holds, as the Python API and the HTTP API give it."""

import msgspec

from statedeck_web import create_app

NAMES = ("order", "parcel", "report")
ROUTES = [
    *("/api/users", "/api/tokens", "/api/audit", "/api/drafts", "/api/schedules", "/api/attention"),
    *("/api/batches", "/api/batches/1/items", "/api/instances", "/api/instances?q=metadata.region:eu"),
    *(f"/api/definitions/{name}/versions" for name in NAMES),
    "/api/definitions/order?version=1",
]


def get(runtime, token, routes):
    client = create_app(runtime).test_client()
    answers = {route: client.get(route, headers={"Authorization": f"Bearer {token}"}) for route in routes}
    assert {route: each.text for route, each in answers.items() if each.status_code != 200} == {}
    return {route: each.json for route, each in answers.items()}


def read_everything(runtime, token, uuids, draft):
    readings = get(runtime, token, [*ROUTES, f"/api/drafts/{draft}", f"/api/drafts/{draft}/scenarios"])
    for uuid in uuids:
        readings[uuid] = {
            "instance": runtime.get_instance(uuid),
            "creation": runtime.store.get_creation(uuid),
            "history": runtime.get_history(uuid),
            "attempts": runtime.get_failed_attempts(uuid),
            "executions": runtime.list_executions(uuid),
            "children": [child.uuid for child in runtime.get_children(uuid)],
        }
    return msgspec.json.decode(msgspec.json.encode(readings))


def what_is_lost(then, now, place=""):
    """A later release may add keys, but not drop or change anything."""
    if isinstance(then, dict) and isinstance(now, dict):
        return [
            loss
            for key, value in then.items()
            for loss in (
                what_is_lost(value, now[key], f"{place}.{key}") if key in now else [f"{place}.{key}"]
            )
        ]
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return [loss for n, each in enumerate(then) for loss in what_is_lost(each, now[n], f"{place}[{n}]")]
    return [] if (then, type(then)) == (now, type(now)) else [f"{place}: {then!r} is now {now!r}"]
