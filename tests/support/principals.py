"""Who calls an operation, in a test that is not about access."""

from statedeck.principal import Principal


def admin(name):
    return Principal(name, "admin")


ADMIN = admin("root")
VIEWER = Principal("vi", "viewer")
