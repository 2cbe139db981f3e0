"""Rows that each have any number of labels."""
