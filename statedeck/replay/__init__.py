"""Runs a recorded run again on the real engine, calling no application code, and says where it differs."""

from statedeck.replay.replayer import replay
from statedeck.replay.results import Discrepancy, Replay, RunResult, Verdict, overall_verdict

__all__ = ["Discrepancy", "Replay", "RunResult", "Verdict", "overall_verdict", "replay"]
