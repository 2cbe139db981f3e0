"""The public functions that score predictions."""
