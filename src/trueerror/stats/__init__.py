"""Sums, the jackknife and interval rules. Arrays only; knows no metric."""
