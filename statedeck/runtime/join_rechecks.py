"""Under the policy "latest", a new version changes the rules of instances that nothing is about to write.

Each one whose join may now be due, or whose end may now matter to others, gets a wake-up with that
version. A call that began under the old rules may commit any time later, and leaves none. Such a straggler
is still on its old version, so workers keep looking there, and an event pays nothing for it.
"""

from collections.abc import Callable, Iterator, Set
from datetime import datetime, timedelta
from typing import NamedTuple

from statedeck import limits
from statedeck.definition import Definition
from statedeck.definition.children import on_parent_end
from statedeck.runtime.ids import new_uuid
from statedeck.runtime.options import Options
from statedeck.store import Store
from statedeck.store.jobs import Job, join_job

# One that was woken may yet be moved by a call that had read the old rules and was waiting for its lock.
_WAKE_AGAIN_AFTER = timedelta(hours=1)


class _Waits(NamedTuple):
    """What rules make of an instance at rest: each state's kind of join, and the states where it ends."""

    joins: Set[tuple[str, str | None]]
    ends: Set[str]

    @classmethod
    def of(cls, rules: Definition) -> "_Waits":
        joins = {(name, state.join_event.join) for name, state in rules.states.items() if state.join_event}
        return cls(joins, rules.states.keys() - rules.unfinished_states)

    def shared_with(self, other: "_Waits") -> "_Waits":
        return _Waits(self.joins & other.joins, self.ends & other.ends)


class JoinRechecks:
    def __init__(self, store: Store, options: Options, version_of: Callable[[str, int], Definition]) -> None:
        self._store = store
        self._options = options
        self._version_of = version_of
        # When this process woke an instance, by its UUID and the version that was current.
        self._woken: dict[tuple[str, int], datetime] = {}

    def wakeups_for(self, new: Definition, now: datetime) -> Iterator[Job]:
        """To be read before `new` is stored."""
        current_version = self._store.current_version(new.name)
        if current_version is None or current_version > new.version:
            return
        current = self._version_of(new.name, current_version)
        if "latest" not in (current.version_policy, new.version_policy):
            return
        for version in self._store.list_versions()[new.name]:
            own = self._version_of(new.name, version)
            before, after = (each if each.version_policy == "latest" else own for each in (current, new))
            for uuid in self._affected(own, _Waits.of(before), _Waits.of(after)):
                yield join_job(new_uuid(), uuid, now)

    def recheck_joins(self) -> None:
        """Nothing stored tells them from others on their version, for whom a wake-up is harmless."""
        now = self._options.now()
        recent = {each: at for each, at in self._woken.items() if now - at < _WAKE_AGAIN_AFTER}
        new = {
            (uuid, versions[-1]): now
            for name, versions in self._store.list_versions().items()
            for uuid in self._under_changed_rules(name, versions)
            if (uuid, versions[-1]) not in recent
        }
        self._woken = recent
        if new:
            with self._store.transaction(self._options.lock_seconds) as transaction:
                transaction.write(*(join_job(new_uuid(), uuid, now) for uuid, _ in new))
                transaction.after_commit(lambda: setattr(self, "_woken", recent | new))

    def _under_changed_rules(self, name: str, versions: list[int]) -> Iterator[str]:
        """An instance may last have been judged by its own version, or by any later one with "latest"."""
        current = self._version_of(name, versions[-1])
        imposed = _Waits.of(current) if current.version_policy == "latest" else None
        in_all_later = imposed
        for own in (self._version_of(name, version) for version in reversed(versions[:-1])):
            if in_all_later is None and own.version_policy != "latest":
                continue
            waits = _Waits.of(own)
            in_all = waits.shared_with(in_all_later or waits)
            yield from self._affected(own, in_all, imposed or waits)
            if own.version_policy == "latest":
                in_all_later = in_all

    def _affected(self, own: Definition, before: _Waits, after: _Waits) -> Iterator[str]:
        find, place = self._store.find_instance_uuids, (own.name, own.version, limits.INTEGER)
        if joining := {state for state, _ in after.joins - before.joins}:
            yield from find(*place, states=joining)
        if ending := (after.ends - before.ends) & own.unfinished_states:
            binds = any(on_parent_end(command) not in (None, "leave") for command in own.commands)
            yield from find(*place, states=ending, only_running_children=not binds)
