"""The four roles."""

from typing import Literal, NamedTuple, get_args

Role = Literal["viewer", "operator", "author", "admin"]
# Each includes the ones before it.
ROLES: tuple[Role, ...] = get_args(Role)


class Identity(NamedTuple):
    """`name` is recorded as the actor of whatever this person or token does."""

    name: str
    role: Role

    def can(self, role: Role) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)
