"""The deployment's credentials: where each may go, and keeping them out of whatever comes back."""

import base64
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from statedeck.commands.http_client.hosts import Hosts, Origin
from statedeck.masking import DISTINCTIVE_LENGTH, MASK
from statedeck.masking import secrets as masking
from statedeck.text import did_you_mean, quote

VALUE_PREFIX = "STATEDECK_HTTP_SECRET_"
HOSTS_PREFIX = "STATEDECK_HTTP_HOSTS_"


class CallFault(Exception):
    """Why a call was not made, or got no usable answer. Its text is yet to have secrets hidden."""


class NotConnected(CallFault):
    """Nothing was sent, so the service has certainly not acted."""


@dataclass(frozen=True)
class Credential:
    value: str = field(repr=False)
    hosts: Hosts


class Secrets:
    def __init__(self, credentials: Mapping[str, Credential]) -> None:
        self._credentials = credentials
        # All of them, not only those of one call: a server may give back what an earlier call sent.
        plain = {text for each in credentials.values() for text in masking.spellings_of(each.value) if text}
        self._known = masking.Secrets.of(plain.union(*map(_in_base64, plain), *map(_out_of_basic, plain)))

    def value_for(self, name: str, origin: Origin) -> str:
        credential = self._credentials.get(name.upper())
        if credential is None:
            hint = did_you_mean(name, self._credentials) or f" Set {VALUE_PREFIX}{name.upper()}."
            raise CallFault(f"this process has no secret {quote(name)}.{hint}")
        if not credential.hosts.allow(origin):
            raise CallFault(
                f"secret {quote(name)} may not be sent to {origin}. "
                f"If it should be, add that to its hosts ({HOSTS_PREFIX}{name.upper()})."
            )
        return credential.value

    def hide(self, value: Any) -> Any:
        """A JSON value with every secret masked, in keys and numbers too."""
        if not self._known:
            return value
        if isinstance(value, str):
            return self._known.scrub_exactly(value)
        if isinstance(value, dict):
            return {self.hide(key): self.hide(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.hide(item) for item in value]
        return MASK if self.hide(str(value)) == MASK else value


def _in_base64(secret: str) -> Iterator[str]:
    """Alone, and at each of the three places where it can start in longer text, such as `user:secret`."""
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        yield encode(secret.encode()).decode().rstrip("=")
        for offset in range(3):
            encoded = encode(bytes(offset) + secret.encode()).decode()
            # Without the characters at its ends, which depend on its neighbours too.
            inner = encoded[(offset * 4 + 2) // 3 : (offset + len(secret)) * 4 // 3]
            if len(inner) >= DISTINCTIVE_LENGTH:
                yield inner


def _out_of_basic(secret: str) -> list[str]:
    """What a server reads in Basic credentials. Some take a key as the user, with a dummy password."""
    try:
        pair = base64.b64decode(secret, validate=True).decode()
    except ValueError:
        return []
    user, colon, password = pair.partition(":")
    key = password if len(password) >= DISTINCTIVE_LENGTH else user
    return [each for each in (pair, key) if colon and len(each) >= DISTINCTIVE_LENGTH]
