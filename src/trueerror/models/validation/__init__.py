"""Scores over cross-validation folds, and what they say about a model's fit."""
