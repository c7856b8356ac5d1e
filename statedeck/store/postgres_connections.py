"""Hands out the engine's connections: within the budget, only ones fit for use, and under watch."""

import time
from typing import Any

from msgspec import Struct
from sqlalchemy import Connection, Engine

from statedeck.store.postgres_budget import Budget, Purpose
from statedeck.store.postgres_session import Session, session_of
from statedeck.store.postgres_watch import Watch

# After this long, a connection is checked before it is used again.
_TRUSTED_SECONDS = 5.0


class Taken(Struct):
    pooled: Any
    session: Session
    purpose: Purpose


class Connections:
    """An application's engine has its pool's limits, and so no budget."""

    def __init__(self, engine: Engine, owns_engine: bool, uses_pipeline: bool) -> None:
        self.is_pooled = False
        self._engine = engine
        self._uses_pipeline = uses_pipeline
        self._budget = Budget() if owns_engine else None
        self._watch = Watch(engine, on_silence=self.replace_all)
        self._replace_if_before = 0.0
        self._unreachable: type[Exception] = engine.dialect.loaded_dbapi.OperationalError
        self._failure, self._failed_at = "", 0.0

    def replace_all(self) -> None:
        """After a failover, the others lead to the wrong server too. Each goes when it is next taken."""
        self._replace_if_before = time.monotonic()

    def leave_to_parent(self) -> None:
        for session in self._watch.known:
            session.leave_to_parent()

    def take(self, purpose: Purpose) -> Taken:
        if (budget := self._budget) is None:
            return self._take_fit(purpose)
        since = time.monotonic()
        while not budget.enter(purpose, since):
            if (taken := self._take_if_room(budget, purpose)) is not None:
                return taken
        try:
            # Or in an outage, the calls in the queue would each wait for their own attempt to time out.
            if self._failed_at > since:
                raise self._unreachable(self._failure)
            try:
                return self._take_fit(purpose)
            except self._unreachable as error:
                self._failure, self._failed_at = str(error), time.monotonic()
                raise
        except BaseException:
            budget.leave(purpose)
            raise

    def _take_if_room(self, budget: Budget, purpose: Purpose) -> Taken | None:
        taken, has_room = None, False
        try:
            taken = self._take_fit(purpose)
            has_room = budget.has_room(taken.session)
        except self._unreachable:
            pass  # The server is full, or down. If it is down, the calls ahead of this one will soon say so.
        finally:
            budget.settle(purpose, has_room)
            if taken is None:
                budget.leave(purpose)
            elif not has_room:
                self.give_back(taken)
        return taken if has_room else None

    def _take_fit(self, purpose: Purpose) -> Taken:
        watch, began = self._watch, time.monotonic()
        watch.checkouts.append(began)
        try:
            watch.wake()
            while True:
                pooled, is_fit = self._engine.raw_connection(), False
                session = session_of(pooled)
                session.waiting_since, session.times_denied = None, 0
                watch.in_use.append(session)
                try:
                    if is_fit := self._is_fit(session):
                        return Taken(pooled, session, purpose)
                finally:
                    if not is_fit:
                        watch.in_use.remove(session)
                        pooled.invalidate()
        finally:
            watch.checkouts.remove(began)

    def _is_fit(self, session: Session) -> bool:
        """A new connection is the best there is. On a read-only server, it will do for reads."""
        if session.checked_at is None:
            self._set_up(session)
            return True
        if session.opened_at < self._replace_if_before or session.driver.closed:
            return False
        if session.pipeline is not None and session.pipeline.is_hung_up:
            return False
        try:
            return time.monotonic() - session.checked_at < _TRUSTED_SECONDS or session.check()
        except session.driver.Error:
            return False

    def _set_up(self, session: Session) -> None:
        self._watch.add(session)
        session.check()
        if self._uses_pipeline:
            from statedeck.store.postgres_pipeline import Pipeline  # Which spares SQLite's users psycopg.

            session.pipeline = Pipeline(session.driver, prepares=not session.is_pooled)
            if not session.is_pooled:  # The session is ours alone, so no transaction need set them.
                session.ask(session.limits(is_local=False))
                session.has_limits = True
        self.is_pooled = session.is_pooled

    def give_back(self, taken: Taken, connection: Connection | None = None) -> None:
        """`connection` is SQLAlchemy's, if one was made of it."""
        try:
            if connection is not None:
                connection.close()
            elif taken.session.driver.closed:
                taken.pooled.invalidate()
            else:
                taken.pooled.close()
        finally:
            self._watch.in_use.remove(taken.session)
            if self._budget is not None:
                self._budget.leave(taken.purpose)
