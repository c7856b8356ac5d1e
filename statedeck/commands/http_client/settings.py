"""Reads the allow-list and the secrets, from arguments or the environment. No error here quotes a secret."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

from statedeck.commands.http_client.client import HOSTS_VARIABLE, HttpSettings
from statedeck.commands.http_client.hosts import Hosts, read_hosts
from statedeck.commands.http_client.secrets import HOSTS_PREFIX, VALUE_PREFIX, Credential, Secrets
from statedeck.errors import InvalidArgumentError
from statedeck.text import did_you_mean, quote

HttpHosts = Iterable[str]
HttpSecrets = Mapping[str, Mapping[str, Any]]
"""By name: `{"value": "…", "hosts": ["api.example.com"]}`."""

_NAME = re.compile(r"[A-Za-z0-9_]+")
_HEADER_TEXT = re.compile(r"[ -~]+")


def http_settings(
    http_hosts: HttpHosts | None = None, http_secrets: HttpSecrets | None = None
) -> HttpSettings:
    """What is None is read from the environment."""
    hosts = _hosts_in(HOSTS_VARIABLE) if http_hosts is None else read_hosts(http_hosts, "http_hosts")
    credentials = _environment_secrets() if http_secrets is None else _given_secrets(http_secrets)
    return HttpSettings(hosts, Secrets(credentials))


def _hosts_in(variable: str) -> Hosts:
    return read_hosts(os.environ.get(variable, "").replace(",", " ").split(), variable)


def _environment_secrets() -> dict[str, Credential]:
    # Empty counts as unset, as when a container is passed a variable that its host lacks.
    variables = {name for name, value in os.environ.items() if name.startswith("STATEDECK_HTTP_") and value}
    credentials = {}
    for variable in sorted(variables - {HOSTS_VARIABLE}):
        if variable.startswith(VALUE_PREFIX):
            name = variable.removeprefix(VALUE_PREFIX)
            hosts = _hosts_in(HOSTS_PREFIX + name)
            credentials[name.upper()] = _credential(
                name, os.environ[variable], hosts, variable, HOSTS_PREFIX + name
            )
        elif not variable.startswith(HOSTS_PREFIX):
            hint = did_you_mean(variable, [HOSTS_VARIABLE], cutoff=0.9)
            raise InvalidArgumentError(
                f"{variable} is not a setting."
                + (hint or f" There are {HOSTS_VARIABLE}, {VALUE_PREFIX}NAME and {HOSTS_PREFIX}NAME.")
            )
    return credentials


def _given_secrets(given: object) -> dict[str, Credential]:
    form = '{"value": "…", "hosts": ["api.example.com"]}'
    if not isinstance(given, Mapping):
        raise InvalidArgumentError(f"http_secrets must be a dict from each name to {form}.")
    credentials = {}
    for name, entry in given.items():
        place = f"http_secrets[{quote(name)}]"
        if not isinstance(entry, Mapping) or entry.keys() != {"value", "hosts"}:
            raise InvalidArgumentError(f"{place} must be {form}.")
        hosts_place = f'{place}["hosts"]'
        hosts = read_hosts(entry["hosts"], hosts_place)
        credentials[str(name).upper()] = _credential(name, entry["value"], hosts, place, hosts_place)
    return credentials


def _credential(name: object, value: object, hosts: Hosts, place: str, hosts_place: str) -> Credential:
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise InvalidArgumentError(f"{place}: a secret's name has only letters, digits and underscores.")
    # A secret that was read from a file often ends in a line break.
    if not isinstance(value, str) or not _HEADER_TEXT.fullmatch(value := value.strip()):
        raise InvalidArgumentError(f"{place} must be one line of ASCII text, since it goes in a header.")
    if not hosts:
        raise InvalidArgumentError(
            f"{place} is bound to no host. List where it may be sent in {hosts_place}."
        )
    return Credential(value, hosts)
