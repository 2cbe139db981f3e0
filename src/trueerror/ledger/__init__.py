"""A record of each look at a test set."""
