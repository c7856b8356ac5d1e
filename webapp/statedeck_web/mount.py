"""What one mounted Statedeck holds, and how a view reaches it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from flask import current_app, request, url_for

from statedeck import Runtime
from statedeck.operations.access.accounts import Accounts
from statedeck.operations.monitor.counts import SharedCounts
from statedeck.principal import Principal

_PACKAGE = Path(__file__).parent
# The wheel has the templates and static files inside the package; a checkout has them at its top.
FILES = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parents[1]

Identify = Callable[[], tuple[str, str] | Principal | None]
"""Gives the signed-in name and role for the current request, or None."""


@dataclass(frozen=True)
class Mount:
    runtime: Runtime
    identify: Identify
    sign_in_url: str | None
    url_prefix: str
    accounts: Accounts
    counts: SharedCounts
    site_name: str
    site_url: str | None


def current_mount() -> Mount:
    mount: Mount = current_app.extensions["statedeck"]
    return mount


def current_runtime() -> Runtime:
    return current_mount().runtime


def host_site() -> tuple[str, str] | None:
    """The name and address of the way back to the app that we are mounted in: by default, its home page."""
    mount = current_mount()
    if mount.site_url is not None:
        return mount.site_name, mount.site_url
    if mount.url_prefix and current_app.url_map.bind("").test("/"):
        return mount.site_name, f"{request.script_root}/"
    return None


def link(endpoint: str, /, **values: Any) -> str:
    """The URL of one of our views, such as "instances.detail", wherever we are mounted."""
    return url_for(f"statedeck.{endpoint}", **values)
