"""Waitress turns down a huge request before the app sees it. This has it name our limit, not its own."""

from typing import Any

from waitress.channel import HTTPChannel
from waitress.task import ErrorTask
from waitress.utilities import RequestEntityTooLarge

from statedeck import limits


class _Refusal(ErrorTask):
    request: Any  # The published type is that of its error.

    def execute(self) -> None:
        if isinstance(self.request.error, RequestEntityTooLarge):
            self.request.error = RequestEntityTooLarge(limits.REQUEST_TOO_LARGE)
        super().execute()


class Channel(HTTPChannel):
    error_task_class = _Refusal
