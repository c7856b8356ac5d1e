"""The one way past masking."""

from flask import request
from werkzeug.exceptions import Forbidden

from statedeck.operations import audit
from statedeck.records import Instance
from statedeck.text import printable, shorten
from statedeck_web.access import actor, current_identity
from statedeck_web.mount import current_runtime


def may_reveal(what: str, instance: Instance | None = None) -> bool:
    """True, once it is audited that an admin was shown `what` unmasked. Anyone else is refused."""
    identity = current_identity()
    if identity is None or not identity.can("admin"):
        raise Forbidden("Revealing masked values needs the role admin.")
    detail = {"what": what}
    if instance is None:
        detail["query"] = printable(shorten(request.query_string.decode(errors="replace"), 1_000))
    audit.record(current_runtime(), "reveal", detail, actor=actor(), instance=instance)
    return True
