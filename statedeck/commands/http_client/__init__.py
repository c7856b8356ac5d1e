"""The transport of the `http` command: where it may go, with which secrets, and over which connections."""

from statedeck.commands.http_client.client import HttpSettings
from statedeck.commands.http_client.fake import FakeTransport, HttpResponse
from statedeck.commands.http_client.settings import HttpHosts, HttpSecrets, http_settings

__all__ = ["FakeTransport", "HttpHosts", "HttpResponse", "HttpSecrets", "HttpSettings", "http_settings"]
