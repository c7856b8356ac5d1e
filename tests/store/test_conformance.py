"""The three stores pass the conformance suite, and stores broken on purpose fail it."""

import subprocess
import sys
from contextlib import closing, suppress
from datetime import timedelta

import pytest
from msgspec.structs import replace

from statedeck import MemoryStore, WorkflowError
from statedeck.records import Instance, Receipt, StoredDefinition
from statedeck.store import InstanceUpdate, open_store
from statedeck.store.durable import Progress, ProgressUpdate
from statedeck.store.jobs import Job, JobDeletion, JobUpdate
from statedeck.store.memory import _MemoryTransaction
from statedeck.testing import STORE_CHECKS, check_store


@pytest.mark.parametrize("check", STORE_CHECKS, ids=lambda check: check.__name__)
def test_store_conforms(check, database):
    with closing(open_store(database)) as store:
        check(store)


def test_a_sound_store_passes_the_whole_suite_with_a_new_store_for_each_check():
    made = []

    check_store(lambda: made.append(MemoryStore()) or made[-1])

    assert len(made) == len(STORE_CHECKS)


def test_the_test_kit_does_not_import_pytest():
    code = "import sys, statedeck.testing; print('pytest' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def store_with(transaction_class):
    class Broken(MemoryStore):
        def begin(self, lock_seconds):
            return transaction_class(self, lock_seconds)

    return Broken


class SharesItsInstances(MemoryStore):
    def get_instance(self, uuid):
        return self._visible().get((Instance, uuid))


class SortsJsonKeys(MemoryStore):
    def get_instance(self, uuid):
        found = super().get_instance(uuid)
        return found and replace(found, context=dict(sorted(found.context.items())))


class OrdersHistoryByTime(MemoryStore):
    def get_history(self, uuid, limit, offset=0):
        return sorted(super().get_history(uuid, limit, offset), key=lambda row: row.created_at, reverse=True)


class MissesTheExactInstant(MemoryStore):
    def find_due(self, now, *arguments, **options):
        return super().find_due(now - now.resolution, *arguments, **options)


class FoldsIdempotencyKeys(MemoryStore):
    def get_receipt(self, uuid, key):
        return super().get_receipt(uuid, key.lower())


class NeverLocks(_MemoryTransaction):
    def _acquire(self, name, seconds):
        return True


class WaitsInsteadOfSkipping(_MemoryTransaction):
    def lock_instance(self, uuid, wait=True):
        return super().lock_instance(uuid)


class ReadsBeforeLocking(_MemoryTransaction):
    def lock_instance(self, uuid, wait=True):
        early = self._store.get_instance(uuid)
        locked = super().lock_instance(uuid, wait)
        return locked and locked._replace(instance=early)


class UnlocksWithTheSavepoint(_MemoryTransaction):
    def _release_savepoint(self):
        super()._release_savepoint()
        while self._held:
            self._store._locks.release(self._held.pop())


class IgnoresVersions(_MemoryTransaction):
    def write(self, *records):
        for record in records:
            if isinstance(record, InstanceUpdate):
                record = record._replace(read_version=self.rows[Instance, record.instance.uuid].version)
            super().write(record)


class IgnoresDuplicates(_MemoryTransaction):
    def write(self, *records):
        try:
            super().write(*records)
        except WorkflowError:
            if not isinstance(records[0], Receipt | StoredDefinition):
                raise


class CommitsOnRollback(_MemoryTransaction):
    def _close(self, committed):
        if not committed:
            self._commit()
        super()._close(committed)


class KeepsFailedSavepoints(_MemoryTransaction):
    def _roll_back_savepoint(self):
        self._release_savepoint()


class IgnoresRevisions(_MemoryTransaction):
    def write(self, *records):
        for record in records:
            if isinstance(record, ProgressUpdate):
                stored = self.rows[Progress, record.progress.execution_uuid]
                record = record._replace(read_revision=stored.revision)
            super().write(record)


class AllowsTwoExecutions(_MemoryTransaction):
    def write(self, *records):
        with suppress(WorkflowError):
            super().write(*records)


class DeletesAJobTwice(_MemoryTransaction):
    def write(self, *records):
        deletions = [each for each in records if isinstance(each, JobDeletion)]
        gone = [each for each in deletions if not self.rows[Job, each.read.kind, each.read.key]]
        super().write(*(each for each in records if each not in gone))


class IgnoresLeases(_MemoryTransaction):
    def write(self, *records):
        for record in records:
            if isinstance(record, JobUpdate):
                record = record._replace(read=self.rows[Job, record.read.kind, record.read.key])
            super().write(record)


class ForgetsInternalsOnUpdate(_MemoryTransaction):
    def write(self, *records):
        super().write(*(InstanceUpdate(*r[:2]) if isinstance(r, InstanceUpdate) else r for r in records))


class FoldsExecutionKeys(MemoryStore):
    def find_execution(self, instance_uuid, key):
        return super().find_execution(instance_uuid, key.lower())


class OrdersCheckpointsByTime(MemoryStore):
    def get_checkpoints(self, execution):
        return sorted(super().get_checkpoints(execution), key=lambda each: each.completed_at)


class OrdersChildrenByUuid(MemoryStore):
    def get_children(self, *arguments):
        return sorted(super().get_children(*arguments), key=lambda each: each.uuid)


class MixesRounds(MemoryStore):
    def get_children(self, uuid, round_, has_ended, limit):
        children = self.list_children(uuid, 100)
        return [each for each in children if self.get_internals(each.uuid).has_ended == has_ended][:limit]


class OffersJobsEarly(MemoryStore):
    def find_jobs(self, kind, now, *arguments, **options):
        return super().find_jobs(kind, now + timedelta(1), *arguments, **options)


BROKEN = [
    (IgnoresRevisions, "a_stale_revision_is_refused_with_everything_beside_it"),
    (AllowsTwoExecutions, "an_instance_has_one_unfinished_execution_at_most"),
    (AllowsTwoExecutions, "an_execution_key_is_exact_and_used_once_for_each_instance"),
    (FoldsExecutionKeys, "an_execution_key_is_exact_and_used_once_for_each_instance"),
    (IgnoresLeases, "a_running_job_changes_only_under_its_lease"),
    (OrdersCheckpointsByTime, "checkpoints_come_in_the_order_written"),
    (ForgetsInternalsOnUpdate, "internals_are_written_with_the_instance_and_read_under_its_lock"),
    (ForgetsInternalsOnUpdate, "the_timeout_of_a_busy_instance_waits"),
    (OrdersChildrenByUuid, "children_come_in_the_order_started_by_round_and_ending"),
    (MixesRounds, "children_come_in_the_order_started_by_round_and_ending"),
    (OffersJobsEarly, "a_job_is_due_from_its_exact_instant"),
    (DeletesAJobTwice, "a_job_is_deleted_once_and_leaves_the_others"),
    (CommitsOnRollback, "a_rollback_undoes_executions_and_checkpoints"),
    (CommitsOnRollback, "a_rollback_undoes_children"),
    (CommitsOnRollback, "a_rollback_undoes_jobs"),
    (SharesItsInstances, "a_store_keeps_and_returns_copies"),
    (SortsJsonKeys, "json_comes_back_exactly"),
    (OrdersHistoryByTime, "history_is_the_reverse_of_the_order_written"),
    (MissesTheExactInstant, "a_timeout_is_due_from_its_exact_instant"),
    (FoldsIdempotencyKeys, "a_receipt_is_found_by_its_instance_and_exact_key"),
    (NeverLocks, "a_wait_for_a_lock_ends_as_busy"),
    (NeverLocks, "a_name_is_locked_until_its_transaction_ends"),
    (WaitsInsteadOfSkipping, "a_locked_instance_is_skipped_and_its_neighbour_is_not"),
    (ReadsBeforeLocking, "whoever_waited_for_a_lock_sees_what_its_holder_wrote"),
    (UnlocksWithTheSavepoint, "a_lock_lasts_until_the_outermost_transaction_ends"),
    (IgnoresVersions, "a_stale_update_is_refused_with_everything_beside_it"),
    (IgnoresDuplicates, "a_receipt_is_never_overwritten"),
    (IgnoresDuplicates, "a_definition_is_never_overwritten"),
    (CommitsOnRollback, "a_rollback_undoes_every_kind_of_write"),
    (KeepsFailedSavepoints, "a_failed_inner_transaction_drops_only_its_own_writes"),
]


@pytest.mark.parametrize(("fault", "check_name"), BROKEN)
def test_a_broken_store_fails_the_check_for_its_fault(fault, check_name):
    make_store = fault if issubclass(fault, MemoryStore) else store_with(fault)

    with pytest.raises(AssertionError, match=check_name):
        check_store(make_store, [check for check in STORE_CHECKS if check.__name__ == check_name])


def test_a_failure_shows_what_was_expected_beside_what_happened():
    with pytest.raises(AssertionError) as failure:
        check_store(SortsJsonKeys)

    lines = str(failure.value).splitlines()
    assert lines[:3] == ["The store failed 1 of its checks.", "", "json_comes_back_exactly: The context"]
    assert lines[3].startswith("""  expected: "{'z': 1""")
    assert lines[4].startswith("""  but got:  "{'': {}""")
