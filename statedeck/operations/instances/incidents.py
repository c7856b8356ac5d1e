"""Why one instance needs a person, for the API and the command line."""

from datetime import datetime

from statedeck.data import JsonObject
from statedeck.operations.monitor.attention import cause_of
from statedeck.operations.reporting.documents import history_documents
from statedeck.records import Instance, Record
from statedeck.runtime import Runtime


class Incident(Record, frozen=True):
    """Why an instance is stuck. A search by `cause` finds all that are stuck in the same way."""

    cause: str
    words: str
    since: datetime
    message: str


def incident_of(runtime: Runtime, instance: Instance, *, reveal: bool = False) -> JsonObject:
    """What to add to the instance's document: its `incident`, or nothing if it is not stuck."""
    if (found := cause_of(runtime, instance)) is None:
        return {}
    incident = Incident(found.id, found.words, found.since, found.message)
    return {"incident": history_documents(runtime, instance, [incident], reveal=reveal)[0]}
