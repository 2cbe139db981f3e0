"""The one scoring path, from checked rows to results."""
