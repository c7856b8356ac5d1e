"""Knows the data that one run has seen, so as to keep its secrets out of what the run stores and raises."""

from collections.abc import Sequence
from contextlib import suppress
from operator import attrgetter

from msgspec.structs import replace

from statedeck import limits
from statedeck.data import JsonObject, NotJsonError, snapshot
from statedeck.engine import Context, Run, Trigger
from statedeck.errors import WorkflowError
from statedeck.masking import NO_SECRETS, Secrets
from statedeck.records import HistoryRecord, Instance
from statedeck.runtime.options import Options
from statedeck.runtime.secrets import data_of_steps
from statedeck.store import Store

_has_failed = attrgetter("error_message")


class RunSecrets:
    def __init__(
        self, store: Store, options: Options, instance: Instance, cause: Trigger, subject: object
    ) -> None:
        # What the instance is to keep the fingerprints of, beside what `save` finds in the run's steps.
        self.secrets_to_keep = NO_SECRETS
        self._store = store
        self._options = options
        self._instance = instance
        self._cause = cause
        # What each handler was given, and may have written a secret to.
        self._seen: list[Context] = []
        self._left_by_handlers: Sequence[JsonObject] = ()
        self._take_subject(subject)

    def _take_subject(self, subject: object) -> None:
        self._subject = subject
        # Copied before any handler runs, since one may change it.
        self._subject_copy = None if subject is None else _json_copy(subject)

    def release(self) -> None:
        """Ends a run that succeeded. Each ctx points back here, and such cycles are costly to collect."""
        self._left_by_handlers, self._seen = [ctx.context for ctx in self._seen], []

    def masked(self, run: Run) -> Run:
        """The run with its history fit to store: its free text scrubbed, and its subject added, masked."""
        history = run.history
        if self._cause.reason or any(map(_has_failed, history)):
            secrets = self.all_secrets(data_of_steps(self._options.masker, history, self._instance.context))
            history = [_scrubbed(step, secrets) for step in history]
        if history and self._subject is not None:
            secrets = self.keep_subjects_secrets(
                run.children, [(step.details.changes, step.command_results) for step in history]
            )
            if self._subject_copy is not None and self._options.record_subjects:
                subject = self._options.masker.mask_knowing(self._subject_copy, secrets)
                history = [
                    replace(history[0], details=replace(history[0].details, subject=subject)),
                    *history[1:],
                ]
        if history is run.history:
            return run
        return replace(run, history=history, failure=run.failure and history[run.history.index(run.failure)])

    def keep_subjects_secrets(self, *stored: object) -> Secrets:
        """Gives them all. One that its fingerprint would give away is kept only if `stored` quotes it."""
        masker, subject = self._options.masker, self._subject_copy or self._subject
        if secrets := masker.secrets_in(subject):
            self.secrets_to_keep |= (safe := masker.unguessable_in(subject))
            self.secrets_to_keep |= Secrets(secrets.fingerprints - safe.fingerprints).quoted_in(stored)
        return secrets | self.secrets_to_keep

    def secrets_given(self) -> Secrets:
        """What to keep of a run that stores nothing else."""
        given = self._subject_copy or self._subject, self._cause.metadata
        return self.secrets_to_keep | self._options.masker.unguessable_in(*given)

    def secrets_at_hand(self, *more: object) -> Secrets:
        """Those in the data of this run, for which the store need not be asked."""
        instance, contexts = self._instance, (*self._left_by_handlers, *(ctx.context for ctx in self._seen))
        given = self._cause.metadata, self._subject, self._subject_copy
        held = self._options.masker.secrets_in(instance.context, instance.metadata, *given, *contexts, *more)
        return held | self.secrets_to_keep

    def all_secrets(self, *more: object) -> Secrets:
        kept: set[str] = set()
        # A failure may have left the transaction unusable. Its text is masked again when it is shown.
        with suppress(WorkflowError):
            kept = self._store.get_fingerprints([self._instance.uuid]).get(self._instance.uuid, kept)
        return self.secrets_at_hand(*more) | Secrets(kept)


def _scrubbed(step: HistoryRecord, secrets: Secrets) -> HistoryRecord:
    texts = {"reason": step.reason, "error_message": step.error_message, "error_code": step.error_code}
    return replace(step, **{name: secrets.scrub(text) for name, text in texts.items() if text})


def _json_copy(subject: object) -> object:
    """A copy of a subject that is JSON and small enough to record; else None."""
    if not isinstance(subject, dict | list | str | int | float):
        return None
    try:
        encoded, copy = snapshot(subject)
    except NotJsonError:
        return None
    return copy if len(encoded) < limits.RECORDED_SUBJECT_BYTES else None
