"""The one way past masking."""

from statedeck.operations import audit
from statedeck.principal import NotAllowedError, Principal
from statedeck.records import Instance
from statedeck.runtime import Runtime
from statedeck.text import printable, shorten


def reveal(runtime: Runtime, what: str, of: Instance | str, principal: Principal) -> None:
    """Audits that an admin is shown `what` unmasked, of one instance or of all that a query finds."""
    if not principal.can("admin"):
        raise NotAllowedError("Revealing masked values needs the role admin.")
    if isinstance(of, Instance):
        audit.record(runtime, "reveal", {"what": what}, actor=principal.name, instance=of)
    else:
        detail = {"what": what, "query": printable(shorten(of, 1_000))}
        audit.record(runtime, "reveal", detail, actor=principal.name)
