"""The indexes that search needs."""
