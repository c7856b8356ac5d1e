"""What the worker rolls up for the monitor."""
