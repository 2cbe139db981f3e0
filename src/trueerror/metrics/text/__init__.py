"""Metrics that compare text with references, in any script."""
