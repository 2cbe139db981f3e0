"""Scoring data that do not fit in memory, by the same rules: a map over parts, and a merge by addition."""
