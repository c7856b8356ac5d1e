"""Routes about users and API tokens."""

from typing import Annotated

from msgspec import Meta
from werkzeug.exceptions import NotFound

from statedeck.data import JsonObject
from statedeck.operations.access.accounts import Accounts, Token
from statedeck.operations.access.credentials import LONGEST_PASSWORD, SHORTEST_PASSWORD
from statedeck.principal import Role
from statedeck_web.access import caller, has_own_sign_in
from statedeck_web.api.routing import Shape, route
from statedeck_web.mount import current_mount

Password = Annotated[str, Meta(min_length=SHORTEST_PASSWORD, max_length=LONGEST_PASSWORD)]


class User(Shape):
    name: str
    role: Role


class NewUser(User):
    password: Password


class UserList(Shape):
    items: list[User]


class NewRole(Shape):
    role: Role


class NewPassword(Shape):
    password: Password


class NewToken(Shape):
    name: str
    role: Role
    owner: Annotated[str, Meta(description="The user with whose role and password it ends.")] | None = None


class CreatedToken(Shape):
    token: Annotated[str, Meta(description="Not kept, and never shown again.")]


class TokenList(Shape):
    items: list[Token]


def _own_users() -> Accounts:
    if not has_own_sign_in():
        raise NotFound("This server does not use Statedeck's own sign-in, so it has no users to manage.")
    return current_mount().accounts


@route("GET", "/users", "admin", UserList)
def list_users() -> JsonObject:
    """List the users"""
    return {"items": [user._asdict() for user in _own_users().users(caller())]}


@route("POST", "/users", "admin", User, 201)
def add_user(body: NewUser) -> JsonObject:
    """Add a user"""
    user = _own_users().add_user(body.name, body.password, body.role, principal=caller())
    return {"name": user.name, "role": user.role}


@route("PUT", "/users/{user}/role", "admin", User)
def set_role(user: str, body: NewRole) -> JsonObject:
    """Change a user's role, which ends their sessions and tokens"""
    return _own_users().set_role(user, body.role, principal=caller())._asdict()


@route("PUT", "/users/{user}/password", "admin", Shape)
def reset_password(user: str, body: NewPassword) -> JsonObject:
    """Set a user's password, which ends their sessions and tokens"""
    _own_users().set_password(user, body.password, principal=caller())
    return {}


@route("DELETE", "/users/{user}/sessions", "admin", Shape)
def end_sessions(user: str) -> JsonObject:
    """Sign a user out everywhere"""
    _own_users().end_sessions(user, principal=caller())
    return {}


@route("DELETE", "/users/{user}", "admin", Shape)
def remove_user(user: str) -> JsonObject:
    """Remove a user, with their sessions and tokens"""
    _own_users().remove_user(user, principal=caller())
    return {}


@route("GET", "/tokens", "admin", TokenList)
def list_tokens() -> JsonObject:
    """List the API tokens, without their text"""
    return {"items": [token.document() for token in current_mount().accounts.tokens(caller())]}


@route("POST", "/tokens", "admin", CreatedToken, 201)
def create_token(body: NewToken) -> JsonObject:
    """Create an API token"""
    accounts = current_mount().accounts
    return {"token": accounts.create_token(body.name, body.role, owner=body.owner, principal=caller())}


@route("DELETE", "/tokens/{token_name}", "admin", Shape)
def revoke_token(token_name: str) -> JsonObject:
    """Revoke an API token"""
    current_mount().accounts.revoke_token(token_name, principal=caller())
    return {}
