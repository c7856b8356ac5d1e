"""Subcommands for accounts and API tokens. Whoever can open the database may use them."""

import sys
from typing import TYPE_CHECKING

import click

from statedeck.cli.options import actor, json_option, print_json, print_line, print_table, with_runtime
from statedeck.operations.roles import ROLES, Identity, Role
from statedeck.runtime import Runtime
from statedeck.text import quote

if TYPE_CHECKING:
    from statedeck.operations.accounts import Accounts

role_option = click.option("--role", type=click.Choice(ROLES, case_sensitive=False), required=True)


def _accounts(runtime: Runtime) -> "Accounts":
    from statedeck.operations.accounts import Accounts

    return Accounts(runtime)


def _audit(runtime: Runtime, action: str, **detail: str) -> None:
    from statedeck.operations import audit

    audit.record(runtime, action, detail, actor=actor())


def _ask_password() -> str:
    if sys.stdin.isatty():
        return str(click.prompt("Password", hide_input=True, confirmation_prompt=True))
    return sys.stdin.buffer.readline().decode(errors="surrogateescape").rstrip("\r\n")


def _print_identities(identities: list[Identity], as_json: bool) -> None:
    if as_json:
        print_json([identity._asdict() for identity in identities])
    else:
        print_table([["NAME", "ROLE"], *map(list, identities)])


@click.group()
def user() -> None:
    """Manage who can sign in. Passwords are asked for, or read from standard input."""


@user.command()
@click.argument("name")
@role_option
@with_runtime
def add(runtime: Runtime, name: str, role: Role) -> None:
    """Add a user."""
    _accounts(runtime).add_user(name, _ask_password(), role)
    _audit(runtime, "add_user", name=name, role=role)
    print_line(f"Added {quote(name)} as {role}.")


@user.command()
@click.argument("name")
@with_runtime
def password(runtime: Runtime, name: str) -> None:
    """Set a user's password, which signs them out everywhere."""
    _accounts(runtime).set_password(name, _ask_password())
    _audit(runtime, "set_password", name=name)
    print_line(f"Changed the password of {quote(name)}.")


@user.command()
@click.argument("name")
@with_runtime
def remove(runtime: Runtime, name: str) -> None:
    """Remove a user."""
    _accounts(runtime).remove_user(name)
    _audit(runtime, "remove_user", name=name)
    print_line(f"Removed {quote(name)}.")


@user.command("list")
@json_option
@with_runtime
def list_users(runtime: Runtime, as_json: bool) -> None:
    """List the users."""
    _print_identities(_accounts(runtime).users(), as_json)


@click.group()
def token() -> None:
    """Manage bearer tokens for the API."""


@token.command()
@click.argument("name")
@role_option
@with_runtime
def create(runtime: Runtime, name: str, role: Role) -> None:
    """Print a new token. It cannot be shown again."""
    print_line(_accounts(runtime).create_token(name, role))
    _audit(runtime, "create_token", name=name, role=role)


@token.command()
@click.argument("name")
@with_runtime
def revoke(runtime: Runtime, name: str) -> None:
    """End a token at once."""
    _accounts(runtime).revoke_token(name)
    _audit(runtime, "revoke_token", name=name)
    print_line(f"Revoked {quote(name)}.")


@token.command("list")
@json_option
@with_runtime
def list_tokens(runtime: Runtime, as_json: bool) -> None:
    """List the tokens' names and roles."""
    _print_identities(_accounts(runtime).tokens(), as_json)
