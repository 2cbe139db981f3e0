"""The checked arguments of the functions that split data and fit models."""
