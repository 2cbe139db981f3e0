"""How far stated probabilities lie from what happened."""
