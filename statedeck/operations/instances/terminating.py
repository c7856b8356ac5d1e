"""An operator's way to end an instance that its workflow would not."""

from statedeck.principal import Principal
from statedeck.records import Instance
from statedeck.runtime import Runtime


def terminate_instance(
    runtime: Runtime,
    uuid: str,
    *,
    principal: Principal,
    reason: str | None = None,
    expected_version: int | None = None,
) -> Instance:
    """The runtime audits it, in the commit that does it."""
    principal.require("operator")
    return runtime.terminate_instance(
        uuid, actor=principal.name, reason=reason, expected_version=expected_version
    )
