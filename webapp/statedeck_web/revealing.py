"""What a view does with `?reveal=true`."""

from flask import request

from statedeck.operations.access.revealing import reveal
from statedeck.records import Instance
from statedeck_web.access import caller
from statedeck_web.mount import current_runtime


def may_reveal(what: str, instance: Instance | None = None) -> bool:
    """True, once it is audited that an admin was shown `what` unmasked. Anyone else is refused."""
    reveal(current_runtime(), what, instance or request.query_string.decode(errors="replace"), caller())
    return True
