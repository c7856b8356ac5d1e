"""Work that runs beside the worker's own."""
