"""Checks for data leakage between training and test rows."""
