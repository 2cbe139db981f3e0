"""Predicted classes and their scores."""
