"""Subcommands for accounts and API tokens. Whoever can open the database may use them."""

import sys
from typing import TYPE_CHECKING

import click

from statedeck.cli.options import (
    caller,
    json_option,
    print_json,
    print_line,
    print_table,
    with_runtime,
    with_runtime_to_read,
)
from statedeck.principal import ROLES, Role
from statedeck.runtime import Runtime
from statedeck.text import quote

if TYPE_CHECKING:
    from statedeck.operations.access.accounts import Accounts

role_option = click.option("--role", type=click.Choice(ROLES, case_sensitive=False), required=True)


def _accounts(runtime: Runtime) -> "Accounts":
    from statedeck.operations.access.accounts import Accounts

    return Accounts(runtime)


def _ask_password() -> str:
    if sys.stdin.isatty():
        return str(click.prompt("Password", hide_input=True, confirmation_prompt=True))
    return sys.stdin.buffer.readline().decode("utf-8-sig", errors="surrogateescape").rstrip("\r\n")


@click.group()
def user() -> None:
    """Manage who can sign in. Passwords are asked for, or read from standard input."""


@user.command()
@click.argument("name")
@role_option
@with_runtime
def add(runtime: Runtime, name: str, role: Role) -> None:
    """Add a user."""
    _accounts(runtime).add_user(name, _ask_password(), role, principal=caller())
    print_line(f"Added {quote(name)} as {role}.")


@user.command()
@click.argument("name")
@with_runtime
def password(runtime: Runtime, name: str) -> None:
    """Set a user's password, which ends their sessions and tokens."""
    accounts = _accounts(runtime)
    accounts.set_password(accounts.get_user(name).name, _ask_password(), principal=caller())
    print_line(f"Changed the password of {quote(name)}.")


@user.command("role")
@click.argument("name")
@click.argument("role", type=click.Choice(ROLES, case_sensitive=False))
@with_runtime
def set_role(runtime: Runtime, name: str, role: Role) -> None:
    """Change a user's role, which ends their sessions and tokens."""
    _accounts(runtime).set_role(name, role, principal=caller())
    print_line(f"{quote(name)} is now {role}.")


@user.command("sign-out")
@click.argument("name")
@with_runtime
def sign_out(runtime: Runtime, name: str) -> None:
    """End all of a user's sessions."""
    _accounts(runtime).end_sessions(name, principal=caller())
    print_line(f"Signed {quote(name)} out everywhere.")


@user.command()
@click.argument("name")
@with_runtime
def remove(runtime: Runtime, name: str) -> None:
    """Remove a user, with their sessions and tokens."""
    _accounts(runtime).remove_user(name, principal=caller())
    print_line(f"Removed {quote(name)}.")


@user.command("list")
@json_option
@with_runtime_to_read
def list_users(runtime: Runtime, as_json: bool) -> None:
    """List the users."""
    users = _accounts(runtime).users(caller())
    if as_json:
        print_json([each._asdict() for each in users])
    else:
        print_table([["NAME", "ROLE"], *map(list, users)])


@click.group()
def token() -> None:
    """Manage bearer tokens for the API."""


@token.command()
@click.argument("name")
@role_option
@click.option("--owner", metavar="USER", help="End it when this user goes, or gets a new role or password.")
@with_runtime
def create(runtime: Runtime, name: str, role: Role, owner: str | None) -> None:
    """Print a new token. It cannot be shown again."""
    print_line(_accounts(runtime).create_token(name, role, owner=owner, principal=caller()))


@token.command()
@click.argument("name")
@with_runtime
def revoke(runtime: Runtime, name: str) -> None:
    """End a token at once."""
    _accounts(runtime).revoke_token(name, principal=caller())
    print_line(f"Revoked {quote(name)}.")


@token.command("list")
@json_option
@with_runtime_to_read
def list_tokens(runtime: Runtime, as_json: bool) -> None:
    """List the tokens' names, roles and owners."""
    tokens = _accounts(runtime).tokens(caller())
    if as_json:
        print_json([each.document() for each in tokens])
    else:
        rows = [[each.name, each.role, each.owner or ""] for each in tokens]
        print_table([["NAME", "ROLE", "OWNER"], *rows])
