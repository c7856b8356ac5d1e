"""Moves instances to another version. Each move commits alone, so a run can be repeated or resumed."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice, pairwise

from msgspec.structs import replace

from statedeck.data import JsonObject, decode, encode, freeze
from statedeck.definition import Definition, load_definition
from statedeck.engine import Run, Trigger
from statedeck.engine.migration import migrate
from statedeck.engine.placement import (
    NowhereToGo,
    Placement,
    StateMapping,
    clash,
    destinations,
    obstacle,
    place,
)
from statedeck.errors import InvalidArgumentError, MigrationInterruptedError, WorkflowInstanceNotFoundError
from statedeck.records import MIGRATED, FailedMigration, Instance, Migrated, MigrationResult, SkippedMigration
from statedeck.runtime import incidents
from statedeck.runtime.arguments import as_uuid, json_object, positive_integer
from statedeck.runtime.deadlines import timers_in_full
from statedeck.runtime.effects import LiveEffects
from statedeck.runtime.failures import describe_failure
from statedeck.runtime.handlers import check_plain_function
from statedeck.runtime.kept_values import KeptValue, holds, needed_from
from statedeck.runtime.saving import save
from statedeck.runtime.services import Services, known_uuid, lock_for_writing, refuse_if_busy
from statedeck.store import Locked, Transaction
from statedeck.text import did_you_mean, format_path, name_fault, quote, quote_all

Transform = Callable[[JsonObject, Instance], JsonObject]
_Leaves = tuple[str, ...]

_PAGE_SIZE = 1_000


@dataclass(frozen=True)
class Migration:
    """Where instances go. Get one from `prepare`."""

    services: Services = field(repr=False)
    from_version: int
    target: Definition
    mapping: StateMapping
    states: Collection[str] | None
    exclude_states: Collection[str]
    transform: Transform | None
    # By an instance's active leaves.
    _needs: dict[_Leaves, list[KeptValue]] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )
    _places: dict[_Leaves, Placement] = field(default_factory=dict, init=False, repr=False, compare=False)

    @property
    def source(self) -> Definition:
        return self.services.catalog.version(self.target.name, self.from_version)

    def exclusion(self, instance: Instance) -> str | None:
        """Why the instance is none of this migration's business."""
        if instance.workflow_name != self.target.name:
            return f"It belongs to workflow {quote(instance.workflow_name)}."
        if instance.definition_version != self.from_version:
            return f"It is on version {instance.definition_version}, not {self.from_version}."
        if instance.terminated:
            return "It was terminated."
        left_out = [name for name in instance.entered_at if name in self.exclude_states]
        if self.states is not None and instance.entered_at.keys().isdisjoint(self.states):
            left_out.append(instance.current_state)
        return f"State {quote(left_out[0])} is left out of this migration." if left_out else None

    def placement(self, instance: Instance) -> Placement:
        if (leaves := tuple(instance.active_states)) not in self._places:
            self._places[leaves] = place(self.source, self.target, leaves, self.mapping)
        return self._places[leaves]

    def obstacle(self, instance: Instance) -> str | None:
        """Why the instance has nowhere to go."""
        try:
            self.placement(instance)
        except NowhereToGo as why:
            return str(why)
        return None

    def new_needs(self, instance: Instance) -> list[KeptValue]:
        """The kept values that only the target counts on. It reads no context, and there is no obstacle."""
        if (leaves := tuple(instance.active_states)) not in self._needs:
            old = set(needed_from(self.source, list(instance.entered_at)))
            needed = needed_from(self.target, list(self.placement(instance).origins))
            self._needs[leaves] = [each for each in needed if each not in old]
        return self._needs[leaves]

    def lack(self, instance: Instance) -> str | None:
        """Why one with no obstacle could not go on after the move. A transform is trusted to mend that."""
        for value in [] if self.transform else self.new_needs(instance):
            if not holds(instance.context, value):
                path = format_path(("context", *value))
                return (
                    f"Version {self.target.version} reads {path}, which it does not have, since it is past "
                    "the form that asks for it. Let it finish on its version, or give it the value with "
                    "transform_context."
                )
        return None

    def plan(self, transaction: Transaction, instance: Instance, cause: Trigger) -> Run:
        """The move of an instance that has neither an exclusion nor an obstacle. Nothing is written."""
        effects = LiveEffects(self.services, transaction, instance, cause)
        try:
            context, timers = self._context_for(instance), timers_in_full(self.services, instance)
            return effects.completed(
                migrate(self.source, self.target, instance, self.mapping, context, cause, effects, timers)
            )
        except Exception as error:
            effects.failed(error, MIGRATED, self.target.version)  # Which tells what its text must not quote.
            raise

    def move(self, transaction: Transaction, locked: Locked, cause: Trigger) -> Run:
        """Plans and writes."""
        instance = refuse_if_busy(locked).instance
        transaction.running_events[instance.uuid] = None
        try:
            run = self.plan(transaction, instance, cause)
        finally:
            del transaction.running_events[instance.uuid]
        internals, successors = locked.internals, self.placement(instance).successors
        if internals.incidents:
            internals = incidents.migrated(internals, instance, self.target, successors)
        if internals.open_calls:
            calls = (
                replace(each, state=each.state and successors.get(each.state, each.state))
                for each in internals.open_calls
            )
            internals = replace(internals, open_calls=tuple(calls))
        save(self.services, transaction, locked, self.target, run, internals=internals)
        return run

    def _context_for(self, instance: Instance) -> JsonObject:
        if self.transform is None:
            return instance.context
        read_only = replace(instance, context=freeze(instance.context), metadata=freeze(instance.metadata))
        context: object = self.transform(decode(encode(instance.context)), read_only)
        if context is None:
            raise InvalidArgumentError("transform_context returned None. Return the new context.")
        return json_object(context, "The context that transform_context returned")


def prepare(
    services: Services,
    workflow_name: str,
    from_version: int,
    to_version: int,
    state_mapping: StateMapping | None = None,
    states: Collection[str] | None = None,
    exclude_states: Collection[str] | None = None,
    transform: Transform | None = None,
) -> Migration:
    from_version = positive_integer(from_version, "fromVersion")
    if positive_integer(to_version, "toVersion") == from_version:
        raise InvalidArgumentError(f"The versions to migrate from and to are both {from_version}.")
    for name, names in (("states", states), ("excludeStates", exclude_states)):
        if any(map(name_fault, _strings(names, name))):
            raise InvalidArgumentError(f"{name} holds something that cannot be the name of a state.")
    if states is not None and not states:
        raise InvalidArgumentError("states is empty. Leave it out to migrate instances in any state.")
    mapping = {} if state_mapping is None else state_mapping
    if not isinstance(mapping, Mapping) or not all(_is_entry(*each) for each in mapping.items()):
        raise InvalidArgumentError(
            "stateMapping must map names of states to names of states, or to lists of them."
        )
    if transform is not None:
        if not callable(transform):
            raise InvalidArgumentError("transform_context must be callable.")
        check_plain_function(transform, "transform_context")

    services.catalog.ensure_initialized()
    target = load_definition(services.catalog.version(workflow_name, int(to_version)).to_dict())
    services.catalog.raise_clash(workflow_name)
    for old in mapping:
        if fault := _fault_in(services, from_version, target, old, new := destinations(mapping, old)):
            raise InvalidArgumentError(f"{quote(old)} cannot be mapped to {quote_all(new)}. {fault}")
    copy = {old: new if isinstance(new, str) else list(new) for old, new in mapping.items()}
    return Migration(services, from_version, target, copy, states, exclude_states or (), transform)


def _is_entry(old: object, new: object) -> bool:
    names = new if isinstance(new, list | tuple) and new else [new]
    return all(isinstance(name, str) for name in (old, *names))


def _fault_in(
    services: Services, from_version: int, target: Definition, old: str, new: list[str]
) -> str | None:
    for name in new:
        if name not in target.states:
            return f"{obstacle(target, name)}{did_you_mean(name, target.states)}"
        if target.states[name].history is not None:  # Which may take over what another remembers.
            was = services.catalog.version(target.name, from_version).states.get(old)
            if was is not None and was.history is not None:
                continue
        if fault := obstacle(target, name):
            return fault
    return clash(target, new)


def _strings(values: object, name: str) -> list[str]:
    if values is None:
        return []
    if not isinstance(values, list | tuple) or not all(isinstance(each, str) for each in values):
        raise InvalidArgumentError(f"{name} must be a list of strings.")
    return list(values)


def migrate_instances(
    migration: Migration,
    cause: Trigger,
    instance_uuids: Collection[str] | None,
    limit: int | None,
    cursor: str | None,
    dry_run: bool,
) -> MigrationResult:
    limit = None if limit is None else positive_integer(limit, "limit")
    if cursor is not None and (name_fault(cursor) or instance_uuids is not None):
        raise InvalidArgumentError("cursor must be the one that the last call gave, with no instanceUuids.")
    if instance_uuids is None:
        candidates = _listed(migration, (cursor or "").lower(), min(limit or _PAGE_SIZE, _PAGE_SIZE))
    else:
        chosen = _strings(instance_uuids, "instanceUuids")
        candidates = iter(dict.fromkeys(as_uuid(each) or each for each in chosen))

    result = MigrationResult(bool(dry_run), [], [], [], _warnings(migration), None)
    examined, last = 0, cursor
    try:
        for last in islice(candidates, limit):
            examined += 1
            _examine(migration, last, cause, result)
    except Exception as error:
        raise MigrationInterruptedError(
            f"The migration stopped after {examined:,} instances, because listing more failed. "
            "Resume it from the result's next_cursor.",
            replace(result, next_cursor=last),
        ) from error
    return replace(result, next_cursor=last) if instance_uuids is None and examined == limit else result


def _warnings(migration: Migration) -> list[str]:
    missing = migration.services.handlers.missing_for(migration.target)
    text = f"Version {migration.target.version} names handlers that are not registered: {quote_all(missing)}."
    return [text] if missing else []


def _listed(migration: Migration, after: str, page_size: int) -> Iterator[str]:
    while page := migration.services.store.find_instance_uuids(
        migration.target.name,
        migration.from_version,
        page_size,
        states=migration.states,
        exclude_states=migration.exclude_states,
        after=after,
    ):
        if any(earlier >= later for earlier, later in pairwise([after, *page])):
            raise ValueError("The store listed UUIDs that do not ascend.")
        yield from page
        after = page[-1]


def _examine(migration: Migration, uuid: str, cause: Trigger, result: MigrationResult) -> None:
    """Adds the candidate to one of the result's lists, whatever happens."""
    services = migration.services
    try:
        with services.transaction() as transaction:
            locked = _read(services, transaction, known_uuid(uuid), result.dry_run)
            instance = locked.instance
            if (
                reason := migration.exclusion(instance)
                or migration.obstacle(instance)
                or migration.lack(instance)
            ):
                result.skipped.append(SkippedMigration(uuid, reason))
                return
            if result.dry_run:
                moved = migration.plan(transaction, refuse_if_busy(locked).instance, cause).instance
            else:
                moved = migration.move(transaction, locked, cause).instance
    except Exception as error:
        if isinstance(error, WorkflowInstanceNotFoundError) and error.workflow_instance_uuid == uuid:
            result.skipped.append(SkippedMigration(uuid, "It does not exist."))
        else:
            result.failed.append(FailedMigration(uuid, describe_failure(error)))
    else:
        leaves = tuple(moved.configuration.leaves) if moved.configuration else ()
        result.migrated.append(
            Migrated(uuid, instance.current_state, moved.current_state, moved.expires_at, leaves)
        )


def _read(services: Services, transaction: Transaction, uuid: str, is_dry_run: bool) -> Locked:
    """A dry run takes no lock."""
    if not is_dry_run:
        return lock_for_writing(transaction, uuid)
    instance, internals = services.store.get_instance(uuid), services.store.get_internals(uuid)
    if instance is None or internals is None:
        raise WorkflowInstanceNotFoundError(uuid)
    return Locked(instance, instance.definition_version, internals)
