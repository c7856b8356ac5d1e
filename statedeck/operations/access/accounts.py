"""Who may sign in or call the API, and in which role. Each change commits with its audit entry."""

import hmac
import secrets
from datetime import datetime
from typing import NamedTuple

from msgspec import Struct, to_builtins
from sqlalchemy import Connection, bindparam, select

from statedeck.data import JsonObject
from statedeck.errors import InvalidArgumentError
from statedeck.operations import audit
from statedeck.operations.access import sign_in_throttle
from statedeck.operations.access.credentials import digest, fold, hash_password
from statedeck.operations.querying.database import sql_store
from statedeck.operations.querying.selecting import fetch
from statedeck.operations.reporting.documents import format_time
from statedeck.principal import Principal, Role
from statedeck.runtime import Runtime
from statedeck.runtime.arguments import check_name
from statedeck.store.rows import from_micros, to_micros
from statedeck.store.schema.people import sessions, settings, tokens, users
from statedeck.text import name_fault, quote

LOCK = "The accounts"
# Leaves room for the prefix that marks a token in history.
_NAME_LENGTH = 100

_SESSION_KEY = select(settings.c.value).where(settings.c.name == "session_key")
_ANY_USER = select(users.c.name).limit(1)
_USERS = select(*users.c["name", "role"]).order_by(users.c.folded_name)
_USER = select(*users.c["name", "role", "password_hash"]).where(users.c.folded_name == bindparam("folded"))
_TOKENS = select(*tokens.c["name", "role", "owner", "created_by", "created_at"]).order_by(tokens.c.name)
_TOKEN = select(*tokens.c["name", "role"]).where(tokens.c.token_hash == bindparam("hash"))


class NoSuchAccountError(InvalidArgumentError):
    http_status = 404


class AccountConflictError(InvalidArgumentError):
    http_status = 409


class User(NamedTuple):
    name: str
    role: Role


class Account(NamedTuple):
    name: str
    role: Role
    password_hash: str


class Token(Struct, rename="camel"):
    """One with an owner ends when that user is removed, or gets another role or password."""

    name: str
    role: Role
    owner: str | None
    created_by: str | None
    created_at: datetime

    def document(self) -> JsonObject:
        return {**to_builtins(self), "createdAt": format_time(self.created_at)}


class Accounts:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._store = sql_store(runtime)

    def session_key(self) -> str:
        """Made once and kept in the database, so that cookies work across restarts and processes."""
        with self._store.writing(LOCK) as connection:
            if rows := fetch(self._store, _SESSION_KEY):
                return str(rows[0][0])
            key = secrets.token_urlsafe(32)
            connection.execute(settings.insert(), {"name": "session_key", "value": key})
            return key

    def has_users(self) -> bool:
        return bool(fetch(self._store, _ANY_USER))

    def setup_code(self) -> str | None:
        """The secret in the link that creates the first admin. There is none once an account exists."""
        if self.has_users():
            return None
        return hmac.new(self.session_key().encode(), b"setup", "sha256").hexdigest()[:32]

    def users(self, principal: Principal) -> list[User]:
        principal.require("admin")
        return self._users()

    def _users(self) -> list[User]:
        return [User(*row) for row in fetch(self._store, _USERS)]

    def find_user(self, name: str) -> Account | None:
        if name_fault(name):
            return None
        rows = fetch(self._store, _USER, folded=fold(name))
        return Account(*rows[0]) if rows else None

    def add_user(self, name: str, password: str, role: Role, *, principal: Principal) -> Account:
        principal.require("admin")
        return self._add_user(name, password, role, principal.name, only_if_first=False)

    def add_first_admin(self, name: str, password: str) -> Account:
        """There is nobody yet who could allow it. The caller has checked the `setup_code`."""
        return self._add_user(name, password, "admin", name.strip(), only_if_first=True)

    def _add_user(self, name: str, password: str, role: Role, actor: str, only_if_first: bool) -> Account:
        user = Account(_checked_name(name, "The user name"), role, hash_password(password))
        with self._store.writing(LOCK) as connection:
            if only_if_first and self.has_users():
                raise AccountConflictError("An account already exists. Sign in instead.")
            if self.find_user(name):
                raise AccountConflictError(f"There is already a user named {quote(user.name)}.")
            row = {"folded_name": fold(name), "created_at": to_micros(self._runtime.now())}
            connection.execute(users.insert(), row | user._asdict())
            audit.record(self._runtime, "add_user", {"name": user.name, "role": role}, actor=actor)
        return user

    def set_role(self, name: str, role: Role, *, principal: Principal) -> User:
        principal.require("admin")
        with self._store.writing(LOCK) as connection:
            user = self.get_user(name)
            if role != user.role:
                self._keep_an_admin(user)
                connection.execute(users.update().where(users.c.folded_name == fold(name)).values(role=role))
                detail = {"name": user.name, "from": user.role, "to": role}
                audit.record(self._runtime, "set_role", detail, actor=principal.name)
                self._end_access(connection, user, principal, "Its owner's role changed.")
        return User(user.name, role)

    def set_password(self, name: str, password: str, *, principal: Principal) -> Account:
        """Also lifts any wait on signing in under that name."""
        principal.require("admin")
        return self.set_password_hash(name, hash_password(password), principal=principal)

    def set_password_hash(self, name: str, password_hash: str, *, principal: Principal) -> Account:
        principal.require("viewer" if name == principal.name else "admin")
        with self._store.writing(LOCK) as connection:
            user = self.get_user(name)
            change = users.update().where(users.c.folded_name == fold(name))
            connection.execute(change.values(password_hash=password_hash))
            action = "change_password" if principal.name == user.name else "reset_password"
            audit.record(self._runtime, action, {"name": user.name}, actor=principal.name)
            self._end_access(connection, user, principal, "Its owner's password changed.")
            sign_in_throttle.forget_name(self._runtime, name)
        return user._replace(password_hash=password_hash)

    def remove_user(self, name: str, *, principal: Principal) -> None:
        principal.require("admin")
        with self._store.writing(LOCK) as connection:
            user = self.get_user(name)
            self._keep_an_admin(user)
            connection.execute(users.delete().where(users.c.folded_name == fold(name)))
            audit.record(self._runtime, "remove_user", {"name": user.name}, actor=principal.name)
            self._end_access(connection, user, principal, "Its owner was removed.")

    def end_sessions(self, name: str, *, principal: Principal) -> None:
        principal.require("admin")
        with self._store.writing(LOCK) as connection:
            user = self.get_user(name)
            _delete_sessions(connection, user)
            audit.record(self._runtime, "end_sessions", {"name": user.name}, actor=principal.name)

    def get_user(self, name: str) -> Account:
        if (user := self.find_user(name)) is None:
            raise NoSuchAccountError(f"There is no user named {quote(name)}.")
        return user

    def is_last_admin(self, user: Account) -> bool:
        return [each.name for each in self._users() if each.role == "admin"] == [user.name]

    def _keep_an_admin(self, leaving: Account) -> None:
        if self.is_last_admin(leaving):
            raise AccountConflictError(
                f"{quote(leaving.name)} is the last admin. Make someone else an admin first."
            )

    def _end_access(self, connection: Connection, user: Account, principal: Principal, reason: str) -> None:
        _delete_sessions(connection, user)
        for token in self._tokens():
            if token.owner == user.name:
                self._revoke(token.name, principal, reason)

    def tokens(self, principal: Principal) -> list[Token]:
        principal.require("admin")
        return self._tokens()

    def own_tokens(self, principal: Principal) -> list[Token]:
        return [token for token in self._tokens() if token.owner == principal.name]

    def _tokens(self) -> list[Token]:
        rows = fetch(self._store, _TOKENS)
        return [Token(name, role, owner, by, from_micros(at)) for name, role, owner, by, at in rows]

    def create_token(self, name: str, role: Role, *, owner: str | None = None, principal: Principal) -> str:
        """The token's text, which is not kept and cannot be shown again."""
        principal.require("admin")
        name = _checked_name(name, "The token's name")
        text = f"sd_{secrets.token_urlsafe(32)}"
        with self._store.writing(LOCK) as connection:
            if any(existing.name == name for existing in self._tokens()):
                raise AccountConflictError(f"There is already a token named {quote(name)}.")
            detail = {"name": name, "role": role}
            if owner is not None:
                user = self.get_user(owner)
                if not Principal(user.name, user.role).can(role):
                    raise InvalidArgumentError(
                        f"{quote(user.name)} has the role {user.role}, so cannot own a token for {role}."
                    )
                detail["owner"] = user.name
            made = {"created_by": principal.name, "created_at": to_micros(self._runtime.now())}
            connection.execute(tokens.insert(), {"token_hash": digest(text), **detail, **made})
            audit.record(self._runtime, "create_token", detail, actor=principal.name)
        return text

    def revoke_token(self, name: str, *, principal: Principal) -> None:
        principal.require("admin")
        self._revoke(name, principal, None)

    def _revoke(self, name: str, principal: Principal, reason: str | None) -> None:
        with self._store.writing(LOCK) as connection:
            if all(existing.name != name for existing in self._tokens()):
                raise NoSuchAccountError(f"There is no token named {quote(name)}.")
            connection.execute(tokens.delete().where(tokens.c.name == name))
            audit.record(self._runtime, "revoke_token", {"name": name}, actor=principal.name, reason=reason)

    def token_holder(self, token: str) -> Principal | None:
        rows = fetch(self._store, _TOKEN, hash=digest(token))
        return Principal(f"token:{rows[0][0]}", rows[0][1]) if rows else None


def _delete_sessions(connection: Connection, user: Account) -> None:
    connection.execute(sessions.delete().where(sessions.c.folded_name == fold(user.name)))


def _checked_name(name: str, what: str) -> str:
    check_name(name, what)
    # History tells people from tokens and the command line by "token:" and "cli:".
    if len(name) > _NAME_LENGTH or ":" in name:
        raise InvalidArgumentError(f"{what} must have at most {_NAME_LENGTH} characters, and no colon.")
    return name.strip()
