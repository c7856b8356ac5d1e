"""Routes about the batches."""
