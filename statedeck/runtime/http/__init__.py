"""The `http` command. A definition is user input, so the deployment decides what it may reach."""

from statedeck.runtime.http.command import HttpSettings
from statedeck.runtime.http.settings import HttpHosts, HttpSecrets, http_settings

__all__ = ["HttpHosts", "HttpSecrets", "HttpSettings", "http_settings"]
