"""Scores that depend on the order of the rows, such as ROC AUC."""
