"""Routes about the monitor."""
