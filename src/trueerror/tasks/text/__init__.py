"""Generated text, scored against references."""
