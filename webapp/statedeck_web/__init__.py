"""Statedeck's pages and API: `create_app` for an app of its own, `Statedeck` to mount them in yours."""

from statedeck_web.extension import Statedeck
from statedeck_web.factory import create_app
from statedeck_web.https import Https

__all__ = ["Https", "Statedeck", "create_app"]
