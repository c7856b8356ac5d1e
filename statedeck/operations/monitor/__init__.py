"""The monitor's figures, and the jobs that keep them current."""
