"""Definition versions. The database is the registry; this is one process's view of it."""

import logging
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from statedeck import engine
from statedeck.data import decode
from statedeck.definition import Definition, Source, check_publishable, load_definition
from statedeck.errors import (
    DefinitionConflictError,
    IncompatibleDefinitionError,
    UnknownWorkflowError,
    WorkflowDefinitionError,
)
from statedeck.masking import NO_SECRETS
from statedeck.records import AuditEntry, Configuration, DefinitionVersion, Instance, StoredDefinition
from statedeck.runtime.handlers import Handlers
from statedeck.runtime.join_rechecks import JoinRechecks
from statedeck.runtime.options import Options
from statedeck.store import Locked, Store, Transaction
from statedeck.store.forking import ForkSafeLock
from statedeck.text import did_you_mean, name_fault, quote, quote_all

log = logging.getLogger("statedeck")

REGISTERED_IN_CODE = "code"


class Published(NamedTuple):
    """`created` is false if the version was already stored with the same rules."""

    definition: Definition
    created: bool


class Problem(NamedTuple):
    """Something that keeps part of a workflow from running in this process."""

    workflow_name: str
    message: str


def lacking_handlers(definition: Definition, missing: list[str]) -> Problem:
    return Problem(
        definition.name,
        f"Version {definition.version} of {quote(definition.name)} has active instances, but these handlers "
        f"are not registered: {quote_all(missing)}. Its timeouts wait for a worker that has them, as do its "
        "joins and queued events.",
    )


class Catalog:
    """`is_sandbox` if it only tries definitions out, which may be versions that are stored elsewhere."""

    def __init__(self, store: Store, options: Options, handlers: Handlers, is_sandbox: bool = False) -> None:
        self._is_sandbox = is_sandbox
        self._store = store
        self._options = options
        self._handlers = handlers
        self._registered: dict[str, Definition] = {}
        # How many of the registered definitions the last committed initialization covered.
        self._initialized = -1
        self._initializing = ForkSafeLock()
        self._clashes: dict[str, str] = {}
        self._cache: dict[tuple[str, int], Definition] = {}  # A committed version never changes.
        self.join_rechecks = JoinRechecks(store, options, self.version)

    def register(self, definition: Definition) -> None:
        if self._registered.setdefault(definition.name, definition) is not definition:
            message = f"Workflow {quote(definition.name)} is already registered with this runtime."
            raise WorkflowDefinitionError(definition.name, message)

    @property
    def registered(self) -> list[Definition]:
        """The definitions given in code, which are known without asking the database."""
        return list(self._registered.values())

    def ensure_initialized(self) -> None:
        """Stores the registered definitions once. One that is refused stops only its own new instances."""
        if self._initialized == len(self._registered):
            return
        if self._store.current_transaction() is not None:
            # The thread that holds the mutex may be waiting for this very transaction.
            self._initialize()
            return
        with self._initializing:
            if self._initialized != len(self._registered):
                self._initialize()

    def _initialize(self) -> None:
        registered = list(self._registered.values())
        with self._store.transaction(self._options.lock_seconds) as transaction:
            clashes = {}
            for definition in sorted(registered, key=lambda each: each.name):  # One order of locking.
                try:
                    self._ensure_stored(transaction, definition, REGISTERED_IN_CODE, note=None)
                except WorkflowDefinitionError as error:
                    clashes[definition.name] = str(error)
                current = self._store.current_version(definition.name) or 0
                if definition.version < current:
                    log.warning(
                        "Workflow %s is registered as version %d, but new instances use version %d.",
                        *(quote(definition.name), definition.version, current),
                    )
            self._clashes = clashes
            if problems := self.problems():
                log.warning(
                    "Some workflows cannot run here:%s", "".join(f"\n- {p.message}" for p in problems)
                )
            transaction.after_commit(lambda: setattr(self, "_initialized", len(registered)))

    def raise_clash(self, name: str | None = None) -> None:
        """Raises if the registered content of that workflow, or of any, differs from its stored version."""
        clashing = [each for each in self._clashes if name in (None, each)]
        if clashing:
            raise DefinitionConflictError(clashing[0], "\n".join(self._clashes[each] for each in clashing))

    def problems(self) -> list[Problem]:
        """Clashes, and versions with active instances whose handlers are not all registered."""
        problems = [Problem(name, message) for name, message in self._clashes.items()]
        for name, versions in self._store.list_versions().items():
            if self.version(name, versions[-1]).version_policy == "latest":
                continue
            for definition in (self.version(name, version) for version in versions):
                missing = self._handlers.missing_for(definition)
                if missing and self._is_in_use(definition):
                    problems.append(lacking_handlers(definition, missing))
        return problems

    def _is_in_use(self, definition: Definition) -> bool:
        name, version, states = definition.name, definition.version, definition.unfinished_states
        return bool(self._store.find_instance_uuids(name, version, 1, states=states)) or any(
            queued_under == version for queued_under, _ in self._store.count_busy(name)
        )

    def publish(self, definition: Definition, actor: str, note: str | None) -> Published:
        with self._store.transaction(self._options.lock_seconds) as transaction:
            name, is_numbered = definition.name, "version" in definition.to_dict()
            transaction.lock_name(lock_of(name))
            latest = self._store.current_version(name) or 0
            is_older = is_numbered and definition.version < latest and not self._is_sandbox
            if is_older or (latest and not is_numbered):
                current = self.version(name, latest)
                if current.same_rules_as(definition) and in_same_order(current, definition):
                    return Published(current, created=False)
                if is_older:
                    raise DefinitionConflictError(
                        name,
                        f"This is version {definition.version} of {quote(name)}, but version {latest} is the "
                        "current one, and new instances would go on using it. To make these rules current, "
                        f'remove "version": they are then published as version {latest + 1}.',
                    )
                definition = numbered(definition, latest + 1)
            return self._ensure_stored(transaction, definition, actor, note and NO_SECRETS.scrub(note))

    def _ensure_stored(
        self, transaction: Transaction, definition: Definition, actor: str, note: str | None
    ) -> Published:
        name, version = definition.name, definition.version
        if (stored := self._store.get_definition(name, version)) is None:
            transaction.lock_name(lock_of(definition.name))
            stored = self._store.get_definition(name, version)
        if stored is None:
            if not self._is_sandbox:
                check_publishable(definition)
            now = self._options.now()
            content_hash, source = definition.content_hash, definition.source
            transaction.wrote_definition = True
            transaction.write(
                StoredDefinition(name, version, content_hash, source, now, actor, note, definition.yaml_text),
                AuditEntry("", "publish", {"version": version}, now, actor, note, name),
                *self.join_rechecks.wakeups_for(definition, now),
            )
            return Published(definition, created=True)
        existing = self.version(name, version)
        if not existing.same_rules_as(definition):
            free = (self._store.current_version(name) or version) + 1
            raise DefinitionConflictError(
                name,
                f"Version {version} of {quote(name)} was stored by {stored.registered_by} with other rules, "
                f'and a stored version never changes. Set "version" to {free}, the next free number.',
            )
        return Published(existing, created=False)

    def current(self, name: str) -> Definition:
        version = None if name_fault(name) else self._store.current_version(name)
        if version is None:
            hint = did_you_mean(str(name), self._store.list_versions())
            raise UnknownWorkflowError(name, f"There is no workflow named {quote(name)}.{hint}")
        return self.version(name, version)

    def version(self, name: str, version: int) -> Definition:
        if (definition := self._cache.get((name, version))) is not None:
            return definition
        stored = None if name_fault(name) else self._store.get_definition(name, version)
        if stored is None:
            latest = self.current(name).version
            raise UnknownWorkflowError(
                name, f"{quote(name)} has no version {version}; its current one is {latest}."
            )
        definition = Definition.from_valid(decode(stored.source), stored.yaml_text)
        transaction = self._store.current_transaction()
        if transaction is None or not transaction.wrote_definition:
            self._cache[name, version] = definition
        return definition

    def rules_for(self, name: str, version: int, current_version: int) -> Definition:
        """The definition that governs instances on `version`. Only the current one's policy counts."""
        # On PostgreSQL, `current_version` may date from before the wait for the instance's lock.
        if current_version <= version:
            return self.version(name, version)
        current = self.version(name, current_version)
        return current if current.version_policy == "latest" else self.version(name, version)

    def rules_of(self, instance: Instance, current_version: int) -> Definition:
        """Unlike `governing`, it gives them even if the instance does not fit them."""
        return self.rules_for(instance.workflow_name, instance.definition_version, current_version)

    def governing(self, instance: Instance, current_version: int) -> Definition:
        definition = self.rules_of(instance, current_version)
        if definition.version != instance.definition_version and not engine.fits(definition, instance):
            raise IncompatibleDefinitionError(
                *(instance.uuid, instance.workflow_name, instance.current_state, definition.version),
                instance.active_states,
                [name for name in instance.entered_at if name not in definition.states],
            )
        return definition

    def own_rules(self, instance: Instance) -> Definition:
        """The version that it last followed, which it fits whatever governs it now."""
        return self.version(instance.workflow_name, instance.definition_version)

    def adopted(self, locked: Locked) -> Locked:
        """Ready for the rules that govern it, where those give its state more timeouts than its own did.

        An instance with no configuration does not say which timeout its deadline is for.
        """
        instance = locked.instance
        if instance.configuration is not None or locked.current_version <= instance.definition_version:
            return locked
        state = self.rules_of(instance, locked.current_version).states.get(instance.current_state)
        if state is None or len(state.timeout_events) < 2:
            return locked
        timers = engine.timers_of(self.own_rules(instance), instance)
        configuration = Configuration(instance.active_states, instance.entered_at, timers)
        return locked._replace(instance=replace(instance, configuration=configuration))

    def list_versions(self, name: str) -> list[DefinitionVersion]:
        numbers = self._store.list_versions().get(name, [])
        counts = self._store.count_instances(name) if numbers else {}
        busy = self._store.count_busy(name) if numbers else {}
        versions = []
        for number in numbers:
            stored = self._store.get_definition(name, number)
            assert stored is not None
            unfinished_states = self.version(name, number).unfinished_states
            active = sum(
                n
                for at, n in counts.items()
                if at.definition_version == number and at.state in unfinished_states
            )
            active += sum(
                n
                for (queued_under, at), n in busy.items()
                if queued_under == number
                and not (at.definition_version == number and at.state in unfinished_states)
            )
            versions.append(
                DefinitionVersion(
                    number,
                    stored.content_hash,
                    stored.registered_at,
                    active,
                    stored.registered_by,
                    stored.note,
                )
            )
        return versions


def lock_of(name: str) -> str:
    """The lock that is held while a version of the workflow is stored."""
    return f'Workflow "{name}"'


def numbered(definition: Definition, version: int) -> Definition:
    """A definition that names no version, as that version."""
    document = {"name": definition.name, "version": version, **definition.to_dict()}
    return load_definition(Source(document, yaml_text=definition.yaml_text))


def in_same_order(one: Definition, other: Definition) -> bool:
    """Whether the states, events and form fields come in one order, which people see and the hash omits."""

    def order(definition: Definition) -> list[object]:
        transitions = definition.declared_transitions()
        return [*definition.states, *((at, list(_fields_of(each.input))) for at, each in transitions)]

    return order(one) == order(other)


def _fields_of(schema: object) -> Iterator[str]:
    for name, field in schema.get("properties", {}).items() if isinstance(schema, Mapping) else ():
        yield name
        yield from _fields_of(field)
