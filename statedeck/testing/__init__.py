"""Tools for testing workflows and stores. None of them needs pytest."""

from statedeck.commands.http_client import HttpResponse
from statedeck.replay import replay
from statedeck.replay.records import export_record, sanitize_record
from statedeck.simulation.clock import FakeClock
from statedeck.simulation.player import simulate
from statedeck.simulation.simulated import Simulation
from statedeck.simulation.stand_ins import StandIns
from statedeck.testing.conformance import STORE_CHECKS, check_store
from statedeck.testing.harness import Harness
from statedeck.testing.run import TestRun
from statedeck.testing.spies import RecordingObserver, Spy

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
