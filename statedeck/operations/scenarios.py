"""The scenarios that are saved for a draft's workflow."""

from statedeck.data import JsonObject
from statedeck.operations import shelves
from statedeck.operations.database import sql_store
from statedeck.operations.drafts import Draft
from statedeck.runtime import Runtime


def saved_scenarios(runtime: Runtime, draft: Draft) -> list[JsonObject]:
    """In order of their `name`, each as `simulate` takes it."""
    return [each.scenario for each in shelves.seen_by(sql_store(runtime), draft.id, draft.name)]
