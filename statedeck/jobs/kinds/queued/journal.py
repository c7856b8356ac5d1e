"""Answers the engine for a queued run: from the journal as far as that goes, and then for real.

Each attempt starts the engine again from the instance as it was queued. The recorded commands, verdicts and
ids bring it to where the last one stopped, so the rules of a queued run are those of an immediate one.

A checkpoint is saved just before the next command runs, or with the end of the run. That makes one commit a
command. A transactional command's transaction stays open until then.
"""

import hashlib
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import datetime
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from statedeck import engine
from statedeck.data import apply_changes, changes_between, decode, encode
from statedeck.definition import HandlerRef
from statedeck.engine import BuiltIns, Command, Context, Durable, Performed
from statedeck.jobs.lease import Lease
from statedeck.jobs.outcomes import Outcome
from statedeck.runtime.effects import LiveEffects
from statedeck.runtime.ids import format_uuid
from statedeck.runtime.queueing import contexts_after, read_checkpoints
from statedeck.runtime.secrets import data_of_changes, fingerprints
from statedeck.runtime.services import Services, lock_for_writing
from statedeck.store import Transaction
from statedeck.store.blocks import block
from statedeck.store.durable import Checkpoint, ProgressUpdate, StoredExecution

if TYPE_CHECKING:
    from sqlalchemy import Connection


class Paused(Exception):
    """The attempt ends before the next command."""


class CheckpointJournal:
    """The lease's `may_go_on` is asked before each command but the attempt's first."""

    def __init__(
        self, services: Services, stored: StoredExecution, lease: Lease, effects: LiveEffects
    ) -> None:
        queued, recorded = stored.queued, read_checkpoints(services, stored)
        self.started_at = queued.first_tried_at or queued.created_at
        self.max_on_enter_depth = queued.max_on_enter_depth
        self.stopwatch = effects.stopwatch
        self._services = services
        self._queued = queued
        self._lease = lease
        self._effects = effects
        self._progress = replace(stored.progress, lease_token=None, lease_until=None)
        self._recorded = zip(recorded, contexts_after(queued, recorded), strict=True)
        self._verdicts = list(stored.progress.verdicts)
        self._last_context = encode(queued.initial_context)
        self._commands = self._guards = self._ids = 0
        self._has_run = False
        # Set if the last worker died, perhaps in the middle of the next command.
        self._was_cut_short = lease.was_cut_short
        self._unsaved: list[Checkpoint] = []
        # Holds the transaction of a transactional command until its checkpoint is written.
        self.open = ExitStack()

    @property
    def attempt(self) -> int:
        """Which try this is for the command that comes next."""
        return 1 if self._unsaved else self._lease.job.attempts

    @property
    def built_ins(self) -> BuiltIns:
        return self._effects.built_ins

    def now(self) -> datetime:
        return self._effects.now()

    def connection(self) -> "Connection":
        return self._effects.connection()

    def new_uuid(self) -> str:
        self._ids += 1
        return format_uuid(
            hashlib.blake2b(f"{self._queued.uuid}:{self._ids}".encode(), digest_size=16).digest()
        )

    def ask_guard(self, guard: HandlerRef, ctx: Context) -> bool:
        if self._guards == len(self._verdicts):
            self._verdicts.append(bool(self._ask(guard, ctx)))
        self._guards += 1
        return self._verdicts[self._guards - 1]

    def _ask(self, guard: HandlerRef, ctx: Context) -> object:
        if guard.is_built_in or self._effects.transaction is not None:
            return self._effects.ask_guard(guard, ctx)
        with self.open:  # A guard may read on ctx.connection.
            self._begin()
            return self._effects.ask_guard(guard, ctx)

    def find_command(self, command: HandlerRef) -> Command:
        found = self._effects.find_command(command)
        # A child's chain may have been queued by a process that knew none of its commands.
        if command.is_built_in or self._queued.event_name is None:
            return found
        return found._replace(best_effort=command.name in self._queued.best_effort_commands)

    def perform(self, ref: HandlerRef, ctx: Context) -> Performed:
        if (recorded := next(self._recorded, None)) is not None:
            performed = self._repeat(ref, ctx, *recorded)
        else:
            performed = self._run(ref, ctx)
        self._commands += 1
        self._last_context = performed.encoded
        return performed

    def _repeat(self, ref: HandlerRef, ctx: Context, checkpoint: Checkpoint, encoded: bytes) -> Performed:
        ctx.context = decode(encoded)
        self._effects.recall(ref, ctx, checkpoint)
        return Performed(
            checkpoint.result,
            encoded,
            decode(encoded),
            checkpoint.duration_ms,
            checkpoint.best_effort,
            checkpoint.children,
        )

    def _run(self, ref: HandlerRef, ctx: Context) -> Performed:
        if self._has_run and not self._lease.may_go_on():
            raise Paused
        if self._was_cut_short and not ref.is_pure:
            self._was_cut_short = False
            self._effects.scope.in_doubt.add(ref.name)
        self._has_run = True
        # Repeating a pure command harms nobody, so what came before it can wait for the next commit.
        if not ref.is_pure and (self._unsaved or len(self._verdicts) > len(self._progress.verdicts)):
            self.save_so_far()
        if self._lease.needs_renewal:  # The claim or the checkpoint had to wait.
            self._lease.renew()
        uuid, attempt = self._queued.uuid, self.attempt
        ctx.durable = Durable(uuid, str(self._commands), attempt, self._lease.renew)
        if ref.transactional and not ref.is_pure:
            performed = self._run_in_transaction(ref, ctx)
        else:
            self._lease.check()
            performed = engine.perform(self, ref, ctx)
        checkpoint = Checkpoint(
            execution_uuid=uuid,
            workflow_instance_uuid=ctx.instance_uuid,
            name=ref.name,
            result=performed.result,
            duration_ms=performed.duration_ms,
            attempts=attempt,
            completed_at=self.now(),
            changes=changes_between(self._last_context, performed.encoded),
            children=performed.children,
            best_effort=performed.best_effort,
        )
        self._keep_secrets_of(checkpoint)
        self._unsaved.append(self._exact(checkpoint, performed.encoded))
        return performed

    def _keep_secrets_of(self, checkpoint: Checkpoint) -> None:
        """The journal is shown before the run ends, and a later attempt may not load the same subject."""
        result, effects, masker = checkpoint.result, self._effects, self._services.options.masker
        changed = data_of_changes(masker, checkpoint.changes, {})
        effects.secrets_to_keep |= masker.secrets_in(result.metadata, result.error, *changed)
        effects.keep_subjects_secrets(result, checkpoint.changes, checkpoint.children)

    def _exact(self, checkpoint: Checkpoint, encoded: bytes) -> Checkpoint:
        if encoded == self._last_context:
            return checkpoint
        rebuilt = decode(self._last_context)
        apply_changes(rebuilt, checkpoint.changes)
        return (
            checkpoint
            if encode(rebuilt) == encoded
            else replace(checkpoint, changes=[], context=decode(encoded))
        )

    def _run_in_transaction(self, ref: HandlerRef, ctx: Context) -> Performed:
        with self.open:
            transaction = self._begin()
            lock_for_writing(transaction, ctx.instance_uuid)
            self._lease.confirm()
            self._lease.check()
            self._lease.holds_instance = True
            transaction.running_events[ctx.instance_uuid] = None
            performed = engine.perform(self, ref, ctx)
            transaction.check_usable()
            del transaction.running_events[ctx.instance_uuid]
            kept = self.open.pop_all()
        self.open.push(kept)
        return performed

    def _begin(self, is_brief: bool = False) -> Transaction:
        transaction = self._effects.transaction = self.open.enter_context(self._lease.transaction(is_brief))
        self.open.callback(self._forget_transaction)
        return transaction

    def _forget_transaction(self) -> None:
        self._effects.transaction = None
        self._lease.holds_instance = False

    def save_so_far(self) -> None:
        with self.saving(None):
            pass

    @block
    def saving(self, outcome: Outcome | None, **changes: Any) -> Iterator[Transaction]:
        """Commits the unsaved checkpoints and whatever the block writes. An `outcome` ends the attempt."""
        progress, was_open = self._progress, self._effects.transaction is not None
        after = replace(
            progress,
            revision=progress.revision + 1,
            updated_at=self.now(),
            checkpoints=progress.checkpoints + len(self._unsaved),
            verdicts=tuple(self._verdicts),
            **changes,
        )
        try:
            with self.open:
                transaction = self._effects.transaction or self._begin(is_brief=True)
                yield transaction
                self._lease.check()
                if outcome is None:
                    self._lease.write(transaction, has_progressed=bool(self._unsaved))
                else:
                    self._lease.finish(transaction, outcome, has_progressed=bool(self._unsaved))
                transaction.write(ProgressUpdate(after, progress.revision))
                if self._unsaved:
                    kept = fingerprints(self._queued.workflow_instance_uuid, self._effects.secrets_to_keep)
                    transaction.write(*self._unsaved, *kept)
        except BaseException:
            if was_open:  # The command's own writes are gone, so it has not run.
                self._unsaved, self._verdicts = [], list(progress.verdicts)
            raise
        self._progress, self._unsaved = after, []
