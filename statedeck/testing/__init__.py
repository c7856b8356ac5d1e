"""Tools for testing workflows and stores. None of them needs pytest."""

from statedeck.testing.clock import FakeClock
from statedeck.testing.conformance import STORE_CHECKS, check_store

__all__ = ["STORE_CHECKS", "FakeClock", "check_store"]
