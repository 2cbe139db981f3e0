"""Fitting models on folds, and collecting their predictions."""
