"""The four roles."""

from typing import Literal, NamedTuple, get_args

from statedeck.errors import InvalidArgumentError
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


def read_role(text: str) -> Role:
    if text not in ROLES:
        raise InvalidArgumentError(f"The role must be one of {quote_all(ROLES)}, not {quote(text)}.")
    return text


class Identity(NamedTuple):
    """`name` is recorded as the actor of whatever this person or token does."""

    name: str
    role: Role

    def can(self, role: Role) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)
