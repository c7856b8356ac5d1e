"""Tools for testing workflows and stores. None of them needs pytest."""

from statedeck.testing.clock import FakeClock
from statedeck.testing.conformance import STORE_CHECKS, check_store
from statedeck.testing.harness import Harness
from statedeck.testing.http import HttpResponse
from statedeck.testing.mocks import RecordingObserver, Spy
from statedeck.testing.records import export_record, sanitize_record
from statedeck.testing.replaying import replay
from statedeck.testing.run import TestRun
from statedeck.testing.simulated import Simulation
from statedeck.testing.simulation import simulate
from statedeck.testing.stand_ins import StandIns

__all__ = [
    "STORE_CHECKS",
    "FakeClock",
    "Harness",
    "HttpResponse",
    "RecordingObserver",
    "Simulation",
    "Spy",
    "StandIns",
    "TestRun",
    "check_store",
    "export_record",
    "replay",
    "sanitize_record",
    "simulate",
]
