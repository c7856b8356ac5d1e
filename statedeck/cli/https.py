"""The options of `serve` for running behind a proxy that ends TLS."""

import functools
import ipaddress
from collections.abc import Callable
from typing import Any

import click


def _read_networks(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> object:
    try:
        return tuple(ipaddress.ip_network(each) for text in given for each in text.replace(",", " ").split())
    except ValueError as error:
        raise click.BadParameter(f"{error}. Give one such as 127.0.0.1 or 10.0.0.0/8.") from error


def https_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options, and passes them on as one argument, `https`."""

    @click.option(
        "--trusted-proxy",
        "proxies",
        multiple=True,
        callback=_read_networks,
        envvar="STATEDECK_TRUSTED_PROXY",
        show_envvar=True,
        metavar="ADDRESS",
        help="An address or network whose X-Forwarded-For, -Proto and -Host are believed. May be repeated.",
    )
    @click.option(
        "--proxy-hops",
        type=click.IntRange(1),
        default=1,
        show_default=True,
        envvar="STATEDECK_PROXY_HOPS",
        show_envvar=True,
        help="How many proxies add to X-Forwarded-For.",
    )
    @click.option(
        "--secure-cookies",
        is_flag=True,
        envvar="STATEDECK_SECURE_COOKIES",
        show_envvar=True,
        help="Send cookies over HTTPS only, even when no trusted proxy says that it is in use.",
    )
    @functools.wraps(command)
    def run(proxies: tuple[Any, ...], proxy_hops: int, secure_cookies: bool, **options: Any) -> None:
        from statedeck_web import Https

        if proxies and (options["no_auth"] or options["demo"]):
            raise click.UsageError("--no-auth and --demo let anyone in, so they take no --trusted-proxy.")
        if proxy_hops > 1 and not proxies:
            raise click.UsageError("--proxy-hops counts only with --trusted-proxy.")
        command(https=Https(proxies, proxy_hops, secure_cookies), **options)

    return run
