"""One instance: what it shows, and what an operator can do to it."""
