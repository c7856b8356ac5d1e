"""Tools for testing workflows and stores."""

from statedeck.testing.clock import FakeClock

__all__ = ["FakeClock"]
