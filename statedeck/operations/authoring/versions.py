"""The workflows that are published, and their versions."""

from statedeck.definition import Definition
from statedeck.records import Instance, StoredDefinition
from statedeck.runtime import Runtime


def version_numbers(runtime: Runtime) -> dict[str, list[int]]:
    """Each workflow's, oldest first."""
    return runtime.store.list_versions()


def stored_version(runtime: Runtime, name: str, number: int) -> StoredDefinition | None:
    """With who published it, when and why."""
    return runtime.store.get_definition(name, number)


def rules_of(runtime: Runtime, instance: Instance) -> Definition:
    """The version that governs it, even one that has dropped its state."""
    return runtime.catalog.rules_of(instance, runtime.store.current_version(instance.workflow_name) or 0)
