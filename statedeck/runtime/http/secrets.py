"""The deployment's credentials: where each may go, and keeping them out of whatever comes back."""

import base64
import html
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from statedeck.masking import MASK, Masker, scrub
from statedeck.runtime.http.hosts import Hosts, Origin
from statedeck.text import did_you_mean, quote

VALUE_PREFIX = "STATEDECK_HTTP_SECRET_"
HOSTS_PREFIX = "STATEDECK_HTTP_HOSTS_"


class CallFault(Exception):
    """Why a call was not made, or got no usable answer. Its text is yet to have secrets hidden."""


@dataclass(frozen=True)
class Credential:
    value: str = field(repr=False)
    hosts: Hosts


class Secrets:
    def __init__(self, credentials: Mapping[str, Credential]) -> None:
        self._credentials = credentials
        # All of them, not only those of one call: a server may give back what an earlier call sent.
        plain = Masker().secrets_in({"secret": [each.value for each in credentials.values()]})
        self._spellings = {
            spelling
            for text in plain
            for spelling in (
                *(text, html.escape(text), text.replace("/", "\\/")),
                base64.b64encode(text.encode()).decode().rstrip("="),
            )
        }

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
        if not self._spellings:
            return value
        if isinstance(value, str):
            return scrub(value, self._spellings)
        if isinstance(value, dict):
            return {self.hide(key): self.hide(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.hide(item) for item in value]
        return MASK if str(value) in self._spellings else value
