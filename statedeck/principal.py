"""Who acts, and what they may do."""

from typing import Literal, NamedTuple, get_args

from statedeck.errors import InvalidArgumentError, WorkflowError
from statedeck.text import quote, quote_all

Role = Literal["viewer", "operator", "author", "admin"]
# Each includes the ones before it.
ROLES: tuple[Role, ...] = get_args(Role)
ROLE_SUMMARIES: dict[Role, str] = {
    "viewer": "Reads and exports",
    "operator": "Starts, sends events, runs batches",
    "author": "Designs, publishes, migrates",
    "admin": "Manages access, reveals secrets",
}


class NotAllowedError(WorkflowError):
    http_status = 403


def read_role(text: str) -> Role:
    if text not in ROLES:
        raise InvalidArgumentError(f"The role must be one of {quote_all(ROLES)}, not {quote(text)}.")
    return text


class Principal(NamedTuple):
    """A person, a token or the command line. `name` is recorded as the actor of whatever it does.

    An operation that changes or reveals something takes one, and begins with `require`.
    """

    name: str
    role: Role
    groups: frozenset[str] = frozenset()

    @property
    def roles(self) -> tuple[Role, ...]:
        """Its own, and those that its own includes."""
        return ROLES[: ROLES.index(self.role) + 1]

    def can(self, role: Role) -> bool:
        """The one place where access is decided: routes, buttons and operations all ask here."""
        return role in self.roles

    def require(self, role: Role) -> None:
        if not self.can(role):
            raise NotAllowedError(f"This needs the role {role}, and {self.name} has the role {self.role}.")
