"""Spans of tagged tokens, such as named entities."""
