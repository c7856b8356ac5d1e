"""The tables. A change here needs a migration, and a test compares the two.

Times are whole microseconds since 1970 in UTC, and JSON is text, so both come back exactly as they went
in on either database. A `record` column holds the JSON of the matching class in `statedeck.records`; the
columns beside it repeat what is searched by.
"""

from statedeck.store.schema import answers, batches, durable, monitor, schedules, search, statecharts
from statedeck.store.schema.core import audit, instances, metadata, workers
from statedeck.store.schema.people import draft_steps, drafts, scenarios, settings, tokens, users

__all__ = [
    "answers",
    "audit",
    "batches",
    "draft_steps",
    "drafts",
    "durable",
    "instances",
    "metadata",
    "monitor",
    "scenarios",
    "schedules",
    "search",
    "settings",
    "statecharts",
    "tokens",
    "users",
    "workers",
]
