"""What the subjects' queries share: the SQL store, dates as people type them, and reading a log once."""
