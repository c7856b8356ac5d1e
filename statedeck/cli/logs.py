"""What `serve` and `worker` write to standard error: lines for a person, or one JSON object a record."""

import functools
import logging
from collections.abc import Callable
from typing import Any

import click
from pythonjsonlogger.json import JsonFormatter

from statedeck.masking import NO_SECRETS, Masker, Secrets
from statedeck.records import ObserverEvent
from statedeck.runtime import Runtime, format_failure
from statedeck.runtime.effects import running_effects
from statedeck.text import quote

log = logging.getLogger("statedeck")


def _secrets() -> Secrets:
    """A handler may log what it was given."""
    return effects.secrets_at_hand() if (effects := running_effects()) else NO_SECRETS


class _Text(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return _secrets().scrub(super().format(record))

    def formatMessage(self, record: logging.LogRecord) -> str:
        instance = f"[{uuid}] " if (uuid := getattr(record, "instance_uuid", None)) else ""
        return f"{self.formatTime(record)} {record.levelname} {instance}{record.message}"

    def formatException(self, ei: Any) -> str:
        return format_failure(ei[1]) if ei[1] else ""


class _Json(JsonFormatter):
    masker = Masker()
    formatException = _Text.formatException

    def process_log_record(self, log_data: dict[str, Any]) -> dict[str, Any]:
        masked: dict[str, Any] = self.masker.mask(log_data, _secrets())
        return masked


class Logs:
    def __init__(self, is_json: bool, level: str) -> None:
        names = {"levelname": "level", "name": "logger", "exc_info": "exception"}
        self._json = _Json(["levelname", "name", "message"], rename_fields=names, timestamp="time")
        handler = logging.StreamHandler()
        handler.setFormatter(self._json if is_json else _Text())
        logging.basicConfig(handlers=[handler], level=logging.WARNING)
        logging.captureWarnings(True)
        # Only ours: at this level an HTTP client logs URLs, which may hold secrets.
        log.setLevel(level.upper())

    def follow(self, runtime: Runtime) -> None:
        """Masks the runtime's own secret words too and, at the level info, logs its steps."""
        self._json.masker = runtime.options.masker
        if log.isEnabledFor(logging.INFO):
            runtime.observer("statedeck.log")(_log_step)


def _log_step(step: ObserverEvent) -> None:
    fields = {
        "instance_uuid": step.instance_uuid,
        "workflow_name": step.workflow_name,
        "event": step.trigger_event,
        "from_state": step.from_state,
        "to_state": step.to_state,
    }
    log.info("An instance of %s entered %s.", quote(step.workflow_name), quote(step.to_state), extra=fields)


def log_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options, starts logging before an application is imported, and passes on `logs`."""

    @click.option(
        "--log-format",
        type=click.Choice(["text", "json"], case_sensitive=False),
        default="text",
        envvar="STATEDECK_LOG_FORMAT",
        show_envvar=True,
        help="Lines of text, the default, or one JSON object a line.",
    )
    @click.option(
        "--log-level",
        type=click.Choice(["info", "warning", "error"], case_sensitive=False),
        default="warning",
        envvar="STATEDECK_LOG_LEVEL",
        show_envvar=True,
        help="The default is warning. With info, every step of every instance is logged.",
    )
    @functools.wraps(command)
    def run(log_format: str, log_level: str, **options: Any) -> None:
        command(logs=Logs(log_format == "json", log_level), **options)

    return run
