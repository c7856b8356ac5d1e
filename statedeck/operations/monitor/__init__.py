"""Background work."""

from statedeck.operations.chore import Chore
from statedeck.runtime import Runtime


def chores(runtime: Runtime) -> list[Chore]:
    return []
