"""Whether the probabilities can be trusted."""
