from contextlib import contextmanager

import pytest

from statedeck.definition.command_types import forget_command_types

AT = ("states", "open", "events", "Pay", "commands", 0, "logbook")
PAID = {"note": "Order 7 is paid", "total": 120}


@contextmanager
def on_the_path(site):
    """As in a process that starts with the packages in `site` installed."""
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.syspath_prepend(site)
            forget_command_types()
            yield
    finally:
        forget_command_types()
