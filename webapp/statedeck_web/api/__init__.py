"""The JSON API. Importing a module of routes adds them to `routes`, and to the OpenAPI document."""

from statedeck_web.api import (
    accounts,
    batches,
    definitions,
    drafts,
    executions,
    instances,
    jobs,
    monitor,
    openapi,
    operating,
    replay,
    scenarios,
    schedules,
    search,
    termination,
    timers,
)
from statedeck_web.api.routing import routes

__all__ = [
    "accounts",
    "batches",
    "definitions",
    "drafts",
    "executions",
    "instances",
    "jobs",
    "monitor",
    "openapi",
    "operating",
    "replay",
    "routes",
    "scenarios",
    "schedules",
    "search",
    "termination",
    "timers",
]
