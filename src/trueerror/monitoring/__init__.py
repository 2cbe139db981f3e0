"""Monitoring a model in use against its test result."""
