"""Everything that happens later: one record, one claim, lease and back-off, and one Worker for all kinds."""
