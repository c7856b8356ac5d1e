"""Django with django-fsm-2 and a log row, as a careful team would write it."""

from collections.abc import Callable
from typing import Any

import django
from django.conf import settings
from django.db import connections, models, transaction
from django_fsm import FSMField, transition
from sqlalchemy import make_url

from benchmarks import workload


def _database(url_text: str) -> dict[str, Any]:
    url = make_url(url_text)
    if url.get_backend_name() == "sqlite":
        options = {
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
            # SQLite ignores select_for_update, so this is what keeps two events from racing.
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
        }
        return {"ENGINE": "django.db.backends.sqlite3", "NAME": url.database, "OPTIONS": options}
    return {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": url.database,
        "USER": url.username,
        "HOST": url.host,
        "PORT": url.port,
    }


def _event(source: str, target: str) -> Callable[[Any], None]:
    @transition(field="state", source=source, target=target)
    def event(order: Any) -> None:
        workload.command(order.context)

    return event


class DjangoSide:
    """Django's settings are global, so a process can make only one of these."""

    def __init__(self, url: str) -> None:
        settings.configure(DATABASES={"default": _database(url)}, USE_TZ=True)
        django.setup()

        class Order(models.Model):
            state = FSMField(default=workload.STATES[0], db_index=True)
            context = models.JSONField()
            metadata = models.JSONField()
            created_at = models.DateTimeField(auto_now_add=True)
            updated_at = models.DateTimeField(auto_now=True)

            pay, pack, ship, deliver = (_event(source, target) for _, source, target in workload.STEPS)

            class Meta:
                app_label = "shop"

        class Step(models.Model):
            order = models.ForeignKey(Order, models.CASCADE)
            event = models.TextField()
            from_state = models.TextField()
            to_state = models.TextField()
            created_at = models.DateTimeField(auto_now_add=True)

            class Meta:
                app_label = "shop"

        with connections["default"].schema_editor() as editor:
            editor.create_model(Order)
            editor.create_model(Step)
        self._orders, self._steps = Order.objects, Step.objects

    def run_instance(self) -> int:
        key: int = self._orders.create(context=workload.CONTEXT, metadata=workload.METADATA).pk
        for event in workload.EVENTS:
            with transaction.atomic():
                order = self._orders.select_for_update().get(pk=key)
                before = order.state
                getattr(order, event)()
                order.save(update_fields=["state", "context", "updated_at"])
                self._steps.create(order=order, event=event, from_state=before, to_state=order.state)
        return key

    def outcome(self, instance: int) -> tuple[str, int, int]:
        order = self._orders.get(pk=instance)
        return order.state, order.context["steps"], self._steps.filter(order=order).count()
