"""Tells observers of committed entries: in order, at most once, and never at the caller's expense."""

import logging
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from statedeck.data import decode, freeze
from statedeck.engine import Run
from statedeck.errors import InvalidArgumentError, WorkflowError
from statedeck.masking import Masker, Secrets
from statedeck.records import ObserverEvent
from statedeck.runtime.failures import conceal, format_failure
from statedeck.runtime.handlers import call_handler, check_plain_function
from statedeck.store import Transaction
from statedeck.text import quote

log = logging.getLogger("statedeck")

ObserverFunction = Callable[[ObserverEvent], object]


class Observer(NamedTuple):
    name: str
    function: ObserverFunction

    def __call__(self, event: ObserverEvent) -> object:
        return self.function(event)


ErrorHandler = Callable[[Exception, Observer, ObserverEvent], object]
ObserverList = Iterable[ObserverFunction] | Mapping[str, ObserverFunction]


class Observers:
    def __init__(self, observers: ObserverList, on_error: ErrorHandler | None, masker: Masker) -> None:
        self._observers: list[Observer] = []
        self._on_error = on_error
        self._masker = masker
        if not isinstance(observers, Iterable):
            raise InvalidArgumentError("observers must be a list of callables, or a dict of them by name.")
        named = observers.items() if isinstance(observers, Mapping) else ((_name(f), f) for f in observers)
        try:
            if on_error is not None:
                check_plain_function(on_error, "on_observer_error")
            for name, function in named:
                self.add(name, function)
        except WorkflowError as error:
            raise InvalidArgumentError(str(error)) from None

    def add(self, name: str, function: ObserverFunction) -> None:
        check_plain_function(function, f"The observer {quote(name)}")
        self._observers.append(Observer(name, function))

    def tell_after_commit(self, transaction: Transaction, run: Run, secrets: Callable[[], Secrets]) -> None:
        if not self._observers:
            return
        instance = run.instance
        metadata = freeze(instance.metadata)
        events = [
            ObserverEvent(
                workflow_name=instance.workflow_name,
                instance_uuid=instance.uuid,
                from_state=entry.from_state,
                to_state=entry.to_state,
                transition_uuid=entry.transition_uuid,
                trigger_event=entry.event_name,
                context=freeze(decode(entry.context)),
                metadata=metadata,
                trigger_metadata=freeze(entry.trigger_metadata),
                occurred_at=entry.occurred_at,
                left=entry.left,
                entered=entry.entered,
                active_states=entry.active_states,
            )
            for entry in run.entries
        ]
        transaction.after_commit(lambda: self._deliver(events, secrets))

    def _deliver(self, events: list[ObserverEvent], secrets: Callable[[], Secrets]) -> None:
        for event in events:
            for observer in self._observers:
                try:
                    call_handler(observer.function, event)
                except Exception as error:
                    self._report(error, observer, event, secrets)

    def _report(
        self, error: Exception, observer: Observer, event: ObserverEvent, secrets: Callable[[], Secrets]
    ) -> None:
        known = self._masker.secrets_in(event.context, event.metadata, event.trigger_metadata)
        with suppress(WorkflowError):  # An outage must not cost the other observers their turn.
            known |= secrets()
        conceal(error, self._masker, known)
        errors = [error]
        if self._on_error is not None:
            try:
                call_handler(self._on_error, error, observer, event)
                return
            except Exception as second:
                errors.append(second)
        for culprit, each in zip(
            (f"Observer {quote(observer.name)}", "on_observer_error"), errors, strict=False
        ):
            text = known.scrub(format_failure(each))
            log.warning("%s raised:\n%s", culprit, text, extra={"instance_uuid": event.instance_uuid})


def _name(function: object) -> str:
    return str(getattr(function, "name", None) or getattr(function, "__name__", type(function).__name__))
