"""Plays scenarios on the real runtime, in memory and on a fake clock, with mocks in place of handlers."""

from statedeck.simulation.player import simulate
from statedeck.simulation.simulated import Simulation

__all__ = ["Simulation", "simulate"]
