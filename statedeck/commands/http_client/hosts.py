"""Lists of the servers that a call may reach, or a secret be sent to."""

import ipaddress
import re
from collections.abc import Iterable
from typing import NamedTuple

from statedeck.errors import InvalidArgumentError
from statedeck.text import quote

DEFAULT_PORTS = {"https": 443, "http": 80}

_NAME = r"[a-z0-9_-]+(?:\.[a-z0-9_-]+)*"
_ENTRY = re.compile(
    rf"(?:(?P<scheme>https?)://)?(?:(?P<name>(?:\*\.)?{_NAME})|\[(?P<address>[0-9a-f:.]+)\])"
    r"(?::(?P<port>[0-9]{1,5}))?/?"
)


class Origin(NamedTuple):
    """A server. In a list, `host` may start with `*.`, which stands for any subdomain."""

    scheme: str
    host: str
    port: int

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        port = "" if self.port == DEFAULT_PORTS[self.scheme] else f":{self.port}"
        return f"{self.scheme}://{host}{port}"

    def covers(self, other: "Origin") -> bool:
        if (self.scheme, self.port) != (other.scheme, other.port):
            return False
        if self.host.startswith("*."):
            return other.host.endswith(self.host[1:]) and re.fullmatch(_NAME, other.host) is not None
        return self.host == other.host


class Hosts(tuple[Origin, ...]):
    def allow(self, origin: Origin) -> bool:
        return any(entry.covers(origin) for entry in self)


def read_hosts(entries: object, setting: str) -> Hosts:
    if isinstance(entries, str | bytes) or not isinstance(entries, Iterable):
        raise InvalidArgumentError(f'{setting} must be a list of hosts, such as ["api.example.com"].')
    return Hosts(origin for entry in entries for origin in _origins(entry, setting))


def _origins(entry: object, setting: str) -> list[Origin]:
    match = _ENTRY.fullmatch(entry.strip().lower()) if isinstance(entry, str) else None
    if match is None or not 0 < int(match["port"] or 1) < 2**16:
        # Whoever writes user:password@host must not find the password in a log.
        shown = "an entry with @ in it" if "@" in str(entry) else quote(entry)
        raise InvalidArgumentError(
            f"{setting} has {shown}, which is not a host. Write api.example.com, api.example.com:8443, "
            "*.example.com or http://billing:8080, in ASCII and with no path."
        )
    host = match["name"] or match["address"]
    if host.startswith("*.") and host.rpartition(".")[2].isdigit():
        raise InvalidArgumentError(f"{setting} has {quote(entry)}, but * is for names, not for addresses.")
    # Traffic that leaves the machine is encrypted unless the entry says otherwise.
    schemes = [match["scheme"]] if match["scheme"] else ["https", "http"] if _is_loopback(host) else ["https"]
    return [Origin(scheme, host, int(match["port"] or DEFAULT_PORTS[scheme])) for scheme in schemes]


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
